/* The queries of an episode that are shown without their labels. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "data/sampler_kinds.h"

enum { BRANCH_SHARES, BRANCH_ROWS, BRANCH_ORDER };

/* The logarithm of a Gamma(shape) draw, which itself underflows at small shapes. Marsaglia and
 * Tsang, ACM TOMS 26 (2000): a draw of shape + 1, times U^(1 / shape). */
static double log_gamma_draw(fewcast_stream *stream, double shape) {
    double d = shape + 2.0 / 3;
    double log_factor = log(fewcast_stream_uniform(stream)) / shape;
    for (;;) {
        double x = fewcast_stream_normal(stream);
        double v = pow(1 + x / (3 * sqrt(d)), 3);
        if (v > 0 && log(fewcast_stream_uniform(stream)) < x * x / 2 + d * (1 - v + log(v)))
            return log(d) + log(v) + log_factor;
    }
}

/* A class's rows arrive one after another, at a rate that is its share. */
typedef struct {
    double log_share, waited;
    double next; /* orders the classes by the arrival of their next rows */
    uint32_t taken, size;
} class_queue;

/* Exponential waits make the counts multinomial. Otherwise the classes take turns. */
static void wait_for_next(class_queue *queue, bool at_random, fewcast_stream *stream) {
    double draw = fewcast_stream_uniform(stream);
    queue->waited -= log(draw);
    queue->next = at_random ? log(queue->waited) - queue->log_share : queue->taken + draw;
}

/* Takes the first `count` arrivals, so that a class that runs out leaves its share to the others.
 */
static void count_by_class(const fewcast_episode *episode, size_t count, double skew,
                           fewcast_stream stream, class_queue *queues) {
    for (size_t c = 0; c < episode->ways; c++) {
        queues[c] = (class_queue){.log_share = skew > 0 ? log_gamma_draw(&stream, skew) : 0,
                                  .size = episode->query_start[c + 1] - episode->query_start[c]};
        wait_for_next(&queues[c], skew > 0, &stream);
    }
    for (size_t i = 0; i < count; i++) {
        class_queue *first = queues;
        for (class_queue *queue = queues; queue < queues + episode->ways; queue++)
            if (first->taken == first->size ||
                (queue->taken < queue->size && queue->next < first->next))
                first = queue;
        first->taken++;
        wait_for_next(first, skew > 0, &stream);
    }
}

typedef struct {
    uint64_t key;
    uint32_t row;
} keyed_row;

static int by_key(const void *a, const void *b) {
    uint64_t left = ((const keyed_row *)a)->key;
    uint64_t right = ((const keyed_row *)b)->key;
    return (left > right) - (left < right);
}

/* A row's place is drawn from its number in the file, so the order owes nothing to the labels. */
static void shuffle_by_number(const fewcast_pool *pool, const fewcast_stream *stream,
                              fewcast_episode *episode, keyed_row *keyed) {
    for (size_t i = 0; i < episode->unlabelled_count; i++) {
        uint32_t row = episode->unlabelled[i];
        fewcast_stream own = fewcast_stream_branch(stream, pool->source_rows[row]);
        keyed[i] =
            (keyed_row){(uint64_t)fewcast_stream_bits(&own) << 32U | pool->source_rows[row], row};
    }
    qsort(keyed, episode->unlabelled_count, sizeof *keyed, by_key);
    for (size_t i = 0; i < episode->unlabelled_count; i++)
        episode->unlabelled[i] = keyed[i].row;
}

bool fewcast_hide_queries(const fewcast_sampler *sampler, fewcast_arena *arena,
                          fewcast_episode *episode) {
    const fewcast_sampling *sampling = &sampler->sampling;
    size_t queries = episode->query_start[episode->ways];
    size_t count = fewcast_min(sampling->unlabelled, queries);
    episode->unlabelled = fewcast_arena_take(arena, count, sizeof(uint32_t));
    fewcast_arena_mark mark = fewcast_arena_here(arena);
    class_queue *queues = fewcast_arena_take(arena, episode->ways, sizeof *queues);
    uint32_t *order = fewcast_arena_take(arena, queries, sizeof *order);
    keyed_row *keyed = fewcast_arena_take(arena, count, sizeof *keyed);
    if (!episode->unlabelled || !queues || !order || !keyed) return false;

    fewcast_stream parent = fewcast_episode_stream(sampling->seed, episode->ways, episode->number);
    parent = fewcast_stream_branch(&parent, FEWCAST_BRANCH_UNLABELLED);
    count_by_class(episode, count, sampling->unlabelled_skew,
                   fewcast_stream_branch(&parent, BRANCH_SHARES), queues);
    memcpy(order, episode->queries, queries * sizeof *order);
    fewcast_stream of_rows = fewcast_stream_branch(&parent, BRANCH_ROWS);
    for (size_t c = 0; c < episode->ways; c++) {
        fewcast_stream stream = fewcast_stream_branch(&of_rows, c);
        uint32_t *own = order + episode->query_start[c];
        fewcast_shuffle_prefix(own, queues[c].size, queues[c].taken, &stream);
        memcpy(episode->unlabelled + episode->unlabelled_count, own, queues[c].taken * sizeof *own);
        episode->unlabelled_count += queues[c].taken;
    }
    fewcast_stream of_order = fewcast_stream_branch(&parent, BRANCH_ORDER);
    shuffle_by_number(sampler->pool, &of_order, episode, keyed);
    episode->unlabelled_are_queries = true;
    fewcast_arena_rewind(arena, mark);
    return true;
}
