#include "data/episode.h"

fewcast_stream fewcast_episode_stream(uint64_t seed, size_t ways, uint64_t number) {
    fewcast_stream root = fewcast_stream_of_seed(seed);
    fewcast_stream of_ways = fewcast_stream_branch(&root, ways);
    return fewcast_stream_branch(&of_ways, number);
}

bool fewcast_episode_take_shape(fewcast_episode *episode, size_t ways, size_t steps,
                                fewcast_arena *arena) {
    episode->ways = ways;
    episode->steps = steps;
    episode->classes = fewcast_arena_take(arena, ways, sizeof(uint32_t));
    episode->shots = fewcast_arena_take(arena, ways * steps, sizeof(uint32_t));
    episode->support_start = fewcast_arena_take_zeroed(arena, ways + 1, sizeof(uint32_t));
    episode->query_start = fewcast_arena_take_zeroed(arena, ways + 1, sizeof(uint32_t));
    return episode->classes && episode->shots && episode->support_start && episode->query_start;
}

bool fewcast_episode_take_rows(fewcast_episode *episode, fewcast_arena *arena) {
    size_t ways = episode->ways;
    for (size_t c = 0; c < ways; c++) {
        episode->support_start[c + 1] += episode->support_start[c];
        episode->query_start[c + 1] += episode->query_start[c];
    }
    episode->support = fewcast_arena_take(arena, episode->support_start[ways], sizeof(uint32_t));
    episode->queries = fewcast_arena_take(arena, episode->query_start[ways], sizeof(uint32_t));
    return episode->support && episode->queries;
}

void fewcast_episode_seed_draws(fewcast_episode *episode, uint64_t seed) {
    fewcast_stream stream = fewcast_episode_stream(seed, episode->ways, episode->number);
    episode->stream = fewcast_stream_branch(&stream, FEWCAST_BRANCH_DRAWS);
}

fewcast_status fewcast_episode_of_pool(const fewcast_pool *pool, uint64_t seed,
                                       fewcast_arena *arena, fewcast_episode *out,
                                       fewcast_error *err) {
    *out = (fewcast_episode){0};
    if (!fewcast_episode_take_shape(out, pool->classes, 1, arena))
        return fewcast_out_of_memory(err);
    for (uint32_t c = 0; c < pool->classes; c++) {
        out->classes[c] = c;
        out->shots[c] = out->support_start[c + 1] = (uint32_t)fewcast_pool_class_size(pool, c);
    }
    if (!fewcast_episode_take_rows(out, arena)) return fewcast_out_of_memory(err);
    for (uint32_t row = 0; row < pool->rows; row++)
        out->support[row] = row;
    fewcast_episode_seed_draws(out, seed);
    return FEWCAST_OK;
}
