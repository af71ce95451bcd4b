#include "estimate/referee.h"

#include <math.h>

#include "kernels/kernels.h"

bool fewcast_referee_init(fewcast_referee *referee, const fewcast_pool *pool,
                          const fewcast_episode *episode, fewcast_arena *arena) {
    *referee = (fewcast_referee){
        .pool = pool,
        .episode = episode,
        .sums = fewcast_arena_take_zeroed(arena, episode->ways * pool->dimensions, sizeof(double)),
        .summed = fewcast_arena_take_zeroed(arena, episode->ways, sizeof(uint32_t)),
        .distances = fewcast_arena_take(arena, episode->ways, sizeof(double)),
        .rest = fewcast_arena_take(arena, pool->dimensions, sizeof(double)),
    };
    return referee->sums && referee->summed && referee->distances && referee->rest;
}

static const float *shot_of(const fewcast_referee *referee, size_t c, size_t shot) {
    const fewcast_episode *episode = referee->episode;
    return fewcast_pool_row(referee->pool, episode->support[episode->support_start[c] + shot]);
}

void fewcast_referee_advance(fewcast_referee *referee, size_t step) {
    const fewcast_kernels *kernels = fewcast_kernels_in_use();
    size_t ways = referee->episode->ways;
    size_t width = referee->pool->dimensions;
    for (size_t c = 0; c < ways; c++)
        for (; referee->summed[c] < referee->episode->shots[step * ways + c]; referee->summed[c]++)
            kernels->add_widened(shot_of(referee, c, referee->summed[c]), width,
                                 referee->sums + c * width);
}

/* To the mean of class c, without its shot `held` unless that is NULL. */
static void measure(const fewcast_referee *referee, const float *row, size_t c, const float *held) {
    size_t width = referee->pool->dimensions;
    const double *sum = referee->sums + c * width;
    double shots = referee->summed[c];
    if (held && shots > 1) {
        for (size_t j = 0; j < width; j++)
            referee->rest[j] = sum[j] - held[j];
        sum = referee->rest;
        shots--;
    }
    referee->distances[c] =
        fewcast_kernels_in_use()->scaled_distance(row, shots, sum, width) / (shots * shots);
}

static size_t first_nearest(const fewcast_referee *referee) {
    const double tie = 1 + 1e-13;
    double least = INFINITY;
    for (size_t c = 0; c < referee->episode->ways; c++)
        least = referee->distances[c] < least ? referee->distances[c] : least;
    size_t first = 0;
    while (referee->distances[first] > least * tie)
        first++;
    return first;
}

size_t fewcast_referee_classify(const fewcast_referee *referee, uint32_t row) {
    for (size_t c = 0; c < referee->episode->ways; c++)
        measure(referee, fewcast_pool_row(referee->pool, row), c, NULL);
    return first_nearest(referee);
}

bool fewcast_referee_wins_fold(const fewcast_referee *referee, size_t own, size_t fold) {
    const float *row = shot_of(referee, own, fold % referee->summed[own]);
    for (size_t c = 0; c < referee->episode->ways; c++)
        measure(referee, row, c, shot_of(referee, c, fold % referee->summed[c]));
    return first_nearest(referee) == own;
}

bool fewcast_referee_wins_alone(const fewcast_referee *referee, size_t own, size_t shot) {
    const float *row = shot_of(referee, own, shot);
    for (size_t c = 0; c < referee->episode->ways; c++)
        measure(referee, row, c, c == own ? row : NULL);
    return first_nearest(referee) == own;
}
