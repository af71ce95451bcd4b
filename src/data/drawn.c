/* The samplers that draw episodes at random. */
#include <assert.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "data/sampler_kinds.h"

/* The first `count` steps of a Fisher-Yates shuffle: a longer prefix extends a shorter one. */
static void shuffle_prefix(uint32_t *items, size_t size, size_t count, fewcast_stream *stream) {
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
    shuffle_prefix(order, candidates->count, ways, &stream);
    memcpy(classes, order, ways * sizeof *order);
    qsort(classes, ways, sizeof *classes, fewcast_compare_u32);
    fewcast_arena_rewind(arena, mark);
    return true;
}

/* Shuffles the class, then deals its support from place `first` and its queries from `reserve`
 * places further. */
static bool deal_class(const fewcast_pool *pool, const fewcast_stream *parent, size_t first,
                       size_t reserve, fewcast_episode *episode, size_t c, fewcast_arena *arena) {
    uint32_t class_index = episode->classes[c];
    size_t size = fewcast_pool_class_size(pool, class_index);
    size_t shots = episode->support_start[c + 1] - episode->support_start[c];
    size_t queries = episode->query_start[c + 1] - episode->query_start[c];
    fewcast_arena_mark mark = fewcast_arena_here(arena);
    uint32_t *order = fewcast_arena_take(arena, size, sizeof *order);
    if (!order) return false;
    uint32_t first_row = pool->class_start[class_index];
    for (uint32_t i = 0; i < size; i++)
        order[i] = first_row + i;

    fewcast_stream rows = fewcast_stream_branch(parent, FEWCAST_BRANCH_ROWS);
    fewcast_stream stream = fewcast_stream_branch(&rows, class_index);
    size_t end = first + reserve + queries;
    /* When the queries are all that is left, their order does not matter. */
    shuffle_prefix(order, size, end == size ? first + reserve : end, &stream);
    memcpy(episode->support + episode->support_start[c], order + first, shots * sizeof *order);
    memcpy(episode->queries + episode->query_start[c], order + first + reserve,
           queries * sizeof *order);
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
    shuffle_prefix(order, ways, ways, &stream);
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
            fewcast_pool_class_size(sampler->pool, episode->classes[c]) - sampling->reserve;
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
        sizes[c] = fewcast_pool_class_size(pool, episode->classes[c]);
        queries = fewcast_min(queries, sizes[c] / 2);
    }
    double fraction = fewcast_stream_uniform(stream);
    double weights[FEWCAST_META_MOST_WAYS];
    double total_weight = 0;
    size_t support = 0;
    for (size_t c = 0; c < ways; c++) {
        size_t offered = fewcast_min(MOST_CONTRIBUTED, sizes[c] - queries);
        support += (size_t)(fraction * (double)offered + 1);
        weights[c] = (double)sizes[c] * exp2(2 * fewcast_stream_uniform(stream) - 1);
        total_weight += weights[c];
    }
    double spare = (double)(fewcast_min(support, FEWCAST_META_SUPPORT) - ways);
    for (size_t c = 0; c < ways; c++) {
        size_t shots = (size_t)(weights[c] / total_weight * spare) + 1;
        episode->shots[c] = (uint32_t)fewcast_min(shots, sizes[c] - queries);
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

static size_t portion_rows(const fewcast_sampling *sampling) {
    return (size_t)sampling->reserve + sampling->queries;
}

/* Deals `wanted` episodes, or as many as there are. */
static bool deal_portions(const fewcast_sampler *sampler, size_t ways, uint64_t wanted,
                          fewcast_arena *arena, portions *dealt) {
    const fewcast_pool *pool = sampler->pool;
    size_t rows = portion_rows(&sampler->sampling);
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
        fewcast_stream parent =
            fewcast_episode_stream(sampler->sampling.seed, ways, dealt->episodes);
        fewcast_stream stream = fewcast_stream_branch(&parent, FEWCAST_BRANCH_CLASSES);
        shuffle_prefix(open, dealt->open.count, ways, &stream);
        memcpy(dealt->chosen, open, ways * sizeof *open);
        for (size_t i = ways; i-- > 0;)
            if ((++dealt->used[open[i]] + 1) * rows > fewcast_pool_class_size(pool, open[i]))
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
        size_t first = (dealt.used[episode->classes[c]] - 1) * portion_rows(sampling);
        if (!deal_class(sampler->pool, &of_all_episodes, first, sampling->reserve, episode, c,
                        arena))
            return false;
    }
    return true;
}
