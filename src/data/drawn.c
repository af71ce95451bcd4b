/* The samplers that draw episodes at random. */
#include <assert.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "data/sampler_kinds.h"

size_t fewcast_class_portions(const fewcast_pool *pool, size_t class_index, size_t shots,
                              size_t queries) {
    size_t rows = fewcast_pool_shot_rows(pool, class_index);
    if (!pool->query_counts) return rows / (shots + queries);
    return fewcast_min(rows / shots, pool->query_counts[class_index] / queries);
}

size_t fewcast_class_queries(const fewcast_pool *pool, size_t class_index, size_t reserve) {
    return pool->query_counts ? pool->query_counts[class_index]
                              : fewcast_pool_class_size(pool, class_index) - reserve;
}

void fewcast_shuffle_prefix(uint32_t *items, size_t size, size_t count, fewcast_stream *stream) {
    assert(count <= size);
    for (size_t i = 0; i < count; i++) {
        size_t other = i + fewcast_stream_below(stream, (uint32_t)(size - i));
        uint32_t held = items[i];
        items[i] = items[other];
        items[other] = held;
    }
}

static bool choose_classes(const fewcast_list *candidates, const fewcast_stream *episode_stream,
                           size_t ways, uint32_t *classes, fewcast_arena *arena) {
    fewcast_arena_mark mark = fewcast_arena_here(arena);
    uint32_t *order = fewcast_arena_take(arena, candidates->count, sizeof *order);
    if (!order) return false;
    memcpy(order, candidates->values, candidates->count * sizeof *order);
    fewcast_stream stream = fewcast_stream_branch(episode_stream, FEWCAST_BRANCH_CLASSES);
    fewcast_shuffle_prefix(order, candidates->count, ways, &stream);
    memcpy(classes, order, ways * sizeof *order);
    qsort(classes, ways, sizeof *classes, fewcast_compare_u32);
    fewcast_arena_rewind(arena, mark);
    return true;
}

/* The `size` rows from `first_row`, shuffled as far as place `end`. NULL when out of memory. */
static uint32_t *shuffled_rows(size_t first_row, size_t size, size_t end, fewcast_stream stream,
                               fewcast_arena *arena) {
    uint32_t *order = fewcast_arena_take(arena, size, sizeof *order);
    if (!order) return NULL;
    for (uint32_t i = 0; i < size; i++)
        order[i] = (uint32_t)first_row + i;
    fewcast_shuffle_prefix(order, size, end, &stream);
    return order;
}

static fewcast_stream class_stream(const fewcast_stream *parent, uint64_t branch,
                                   size_t class_index) {
    fewcast_stream of_classes = fewcast_stream_branch(parent, branch);
    return fewcast_stream_branch(&of_classes, class_index);
}

/* Shuffles the class and passes over `portion` portions. Then deals its support, and its queries
 * from `reserve` places further or from a shuffle of the file of queries. */
static bool deal_class(const fewcast_pool *pool, const fewcast_stream *parent, size_t portion,
                       size_t reserve, fewcast_episode *episode, size_t c, fewcast_arena *arena) {
    uint32_t class_index = episode->classes[c];
    size_t first_row = pool->class_start[class_index];
    size_t size = fewcast_pool_shot_rows(pool, class_index);
    size_t shots = episode->support_start[c + 1] - episode->support_start[c];
    size_t queries = episode->query_start[c + 1] - episode->query_start[c];
    size_t length = reserve + (pool->query_counts ? 0 : queries);
    size_t first = portion * length;
    fewcast_arena_mark mark = fewcast_arena_here(arena);
    /* When the queries are all that is left, their order does not matter. */
    const uint32_t *order =
        shuffled_rows(first_row, size, first + (first + length == size ? reserve : length),
                      class_stream(parent, FEWCAST_BRANCH_ROWS, class_index), arena);
    if (!order) return false;
    memcpy(episode->support + episode->support_start[c], order + first, shots * sizeof *order);
    first += reserve;
    if (pool->query_counts) {
        size_t available = pool->query_counts[class_index];
        first = portion * queries;
        order =
            shuffled_rows(first_row + size, available, queries == available ? 0 : first + queries,
                          class_stream(parent, FEWCAST_BRANCH_QUERY_BANK, class_index), arena);
        if (!order) return false;
    }
    memcpy(episode->queries + episode->query_start[c], order + first, queries * sizeof *order);
    fewcast_arena_rewind(arena, mark);
    return true;
}

static void set_even_shots(const fewcast_list *shots, fewcast_episode *episode) {
    for (size_t step = 0; step < episode->steps; step++)
        for (size_t c = 0; c < episode->ways; c++)
            episode->shots[step * episode->ways + c] = shots->values[step];
}

/* Within random pairs of classes, one gives the other a uniform share of its k - 1 spare shots.
 * The share is the same at every step, which keeps the supports nested. */
static bool make_shots_uneven(const fewcast_stream *episode_stream, fewcast_episode *episode,
                              fewcast_arena *arena) {
    size_t ways = episode->ways;
    uint32_t *order = fewcast_arena_take(arena, ways, sizeof *order);
    if (!order) return false;
    for (uint32_t c = 0; c < ways; c++)
        order[c] = c;
    fewcast_stream stream = fewcast_stream_branch(episode_stream, FEWCAST_BRANCH_SHAPE);
    fewcast_shuffle_prefix(order, ways, ways, &stream);
    for (size_t pair = 0; pair + 1 < ways; pair += 2) {
        double share = fewcast_stream_uniform(&stream);
        for (size_t step = 0; step < episode->steps; step++) {
            uint32_t *shots = episode->shots + step * ways;
            uint32_t moved = (uint32_t)ceil(share * (shots[order[pair]] - 1));
            shots[order[pair]] -= moved;
            shots[order[pair + 1]] += moved;
        }
    }
    return true;
}

/* Each class gets the support of the last step, and the queries asked for as far as it has them. */
static bool take_rows_past_reserve(const fewcast_sampler *sampler, fewcast_episode *episode,
                                   fewcast_arena *arena) {
    const fewcast_sampling *sampling = &sampler->sampling;
    for (size_t c = 0; c < episode->ways; c++) {
        size_t queries =
            fewcast_class_queries(sampler->pool, episode->classes[c], sampling->reserve);
        if (sampling->queries > 0) queries = fewcast_min(queries, sampling->queries);
        episode->support_start[c + 1] = episode->shots[(episode->steps - 1) * episode->ways + c];
        episode->query_start[c + 1] = (uint32_t)queries;
    }
    return fewcast_episode_take_rows(episode, arena);
}

bool fewcast_draw_nested(const fewcast_sampler *sampler, size_t ways, fewcast_arena *arena,
                         fewcast_episode *episode) {
    const fewcast_sampling *sampling = &sampler->sampling;
    fewcast_stream stream = fewcast_episode_stream(sampling->seed, ways, episode->number);
    if (!fewcast_episode_take_shape(episode, ways, sampling->shots.count, arena) ||
        !choose_classes(&sampler->eligible, &stream, ways, episode->classes, arena))
        return false;
    set_even_shots(&sampling->shots, episode);
    if (sampling->kind == FEWCAST_SAMPLER_UNEVEN && !make_shots_uneven(&stream, episode, arena))
        return false;
    if (!take_rows_past_reserve(sampler, episode, arena)) return false;
    for (size_t c = 0; c < ways; c++)
        if (!deal_class(sampler->pool, &stream, 0, sampling->reserve, episode, c, arena))
            return false;
    return true;
}

/* Triantafillou et al., Meta-Dataset (ICLR 2020): the support's size and its split by class. */
static void set_meta_dataset_shape(const fewcast_pool *pool, fewcast_stream *stream,
                                   fewcast_episode *episode) {
    enum { MOST_QUERIES = 10, MOST_CONTRIBUTED = 100 };
    size_t ways = episode->ways;
    size_t sizes[FEWCAST_META_MOST_WAYS];
    size_t queries = MOST_QUERIES;
    for (size_t c = 0; c < ways; c++) {
        sizes[c] = fewcast_pool_shot_rows(pool, episode->classes[c]);
        queries = fewcast_min(queries, pool->query_counts ? pool->query_counts[episode->classes[c]]
                                                          : sizes[c] / 2);
    }
    size_t withheld = pool->query_counts ? 0 : queries;
    double fraction = fewcast_stream_uniform(stream);
    double weights[FEWCAST_META_MOST_WAYS];
    double total_weight = 0;
    size_t support = 0;
    for (size_t c = 0; c < ways; c++) {
        size_t offered = fewcast_min(MOST_CONTRIBUTED, sizes[c] - withheld);
        support += (size_t)(fraction * (double)offered + 1);
        weights[c] = (double)sizes[c] * exp2(2 * fewcast_stream_uniform(stream) - 1);
        total_weight += weights[c];
    }
    double spare = (double)(fewcast_min(support, FEWCAST_META_SUPPORT) - ways);
    for (size_t c = 0; c < ways; c++) {
        size_t shots = (size_t)(weights[c] / total_weight * spare) + 1;
        episode->shots[c] = (uint32_t)fewcast_min(shots, sizes[c] - withheld);
        episode->support_start[c + 1] = episode->shots[c];
        episode->query_start[c + 1] = (uint32_t)queries;
    }
}

bool fewcast_draw_meta_dataset(const fewcast_sampler *sampler, fewcast_arena *arena,
                               fewcast_episode *episode) {
    fewcast_stream stream = fewcast_episode_stream(sampler->sampling.seed, 0, episode->number);
    fewcast_stream shape = fewcast_stream_branch(&stream, FEWCAST_BRANCH_SHAPE);
    size_t ways = FEWCAST_META_FEWEST_WAYS +
                  fewcast_stream_below(&shape, sampler->most_ways - FEWCAST_META_FEWEST_WAYS + 1);
    if (!fewcast_episode_take_shape(episode, ways, 1, arena) ||
        !choose_classes(&sampler->eligible, &stream, ways, episode->classes, arena))
        return false;
    set_meta_dataset_shape(sampler->pool, &shape, episode);
    if (!fewcast_episode_take_rows(episode, arena)) return false;
    for (size_t c = 0; c < ways; c++)
        if (!deal_class(sampler->pool, &stream, 0, episode->shots[c], episode, c, arena))
            return false;
    return true;
}

/* Disjoint episodes (Lafargue et al., arXiv 2409.02850) cut one shuffle of each class into
 * portions, and each episode uses up a portion of each of its classes. */
typedef struct {
    fewcast_list open; /* classes with a portion left */
    uint32_t *used;    /* portions, for each class of the pool */
    uint32_t *chosen;  /* the last episode's classes */
    uint64_t episodes;
} portions;

/* Deals `wanted` episodes, or as many as there are. */
static bool deal_portions(const fewcast_sampler *sampler, size_t ways, uint64_t wanted,
                          fewcast_arena *arena, portions *dealt) {
    const fewcast_pool *pool = sampler->pool;
    const fewcast_sampling *sampling = &sampler->sampling;
    *dealt = (portions){
        .open = {fewcast_arena_take(arena, pool->classes, sizeof(uint32_t)),
                 sampler->eligible.count},
        .used = fewcast_arena_take_zeroed(arena, pool->classes, sizeof(uint32_t)),
        .chosen = fewcast_arena_take(arena, ways, sizeof(uint32_t)),
    };
    if (!dealt->open.values || !dealt->used || !dealt->chosen) return false;
    uint32_t *open = dealt->open.values;
    memcpy(open, sampler->eligible.values, dealt->open.count * sizeof *open);
    for (; dealt->episodes < wanted && dealt->open.count >= ways; dealt->episodes++) {
        fewcast_stream parent = fewcast_episode_stream(sampling->seed, ways, dealt->episodes);
        fewcast_stream stream = fewcast_stream_branch(&parent, FEWCAST_BRANCH_CLASSES);
        fewcast_shuffle_prefix(open, dealt->open.count, ways, &stream);
        memcpy(dealt->chosen, open, ways * sizeof *open);
        for (size_t i = ways; i-- > 0;)
            if (++dealt->used[open[i]] ==
                fewcast_class_portions(pool, open[i], sampling->reserve, sampling->queries))
                open[i] = open[--dealt->open.count];
    }
    return true;
}

bool fewcast_count_disjoint(const fewcast_sampler *sampler, size_t ways, uint64_t *episodes) {
    fewcast_arena arena = {0};
    portions dealt;
    bool counted = deal_portions(sampler, ways, UINT64_MAX, &arena, &dealt);
    *episodes = dealt.episodes;
    fewcast_arena_free(&arena);
    return counted;
}

bool fewcast_draw_disjoint(const fewcast_sampler *sampler, size_t ways, fewcast_arena *arena,
                           fewcast_episode *episode) {
    const fewcast_sampling *sampling = &sampler->sampling;
    portions dealt;
    if (!deal_portions(sampler, ways, episode->number + 1, arena, &dealt) ||
        !fewcast_episode_take_shape(episode, ways, sampling->shots.count, arena))
        return false;
    memcpy(episode->classes, dealt.chosen, ways * sizeof(uint32_t));
    qsort(episode->classes, ways, sizeof(uint32_t), fewcast_compare_u32);
    set_even_shots(&sampling->shots, episode);
    if (!take_rows_past_reserve(sampler, episode, arena)) return false;
    fewcast_stream of_all_episodes = fewcast_episode_stream(sampling->seed, ways, UINT64_MAX);
    for (size_t c = 0; c < ways; c++) {
        size_t portion = dealt.used[episode->classes[c]] - 1;
        if (!deal_class(sampler->pool, &of_all_episodes, portion, sampling->reserve, episode, c,
                        arena))
            return false;
    }
    return true;
}
