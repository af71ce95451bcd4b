#include "classify/ncm/exact.h"

#include <math.h>

#include "kernels/kernels.h"

bool fewcast_exact_ncm_init(fewcast_exact_ncm *exact, const fewcast_pool *pool,
                            const fewcast_episode *episode, fewcast_arena *arena) {
    *exact = (fewcast_exact_ncm){
        .pool = pool,
        .episode = episode,
        .sums = fewcast_arena_take_zeroed(arena, episode->ways * pool->dimensions, sizeof(double)),
        .summed = fewcast_arena_take_zeroed(arena, episode->ways, sizeof(uint32_t)),
        .distances = fewcast_arena_take(arena, episode->ways, sizeof(double)),
        .rest = fewcast_arena_take(arena, pool->dimensions, sizeof(double)),
    };
    return exact->sums && exact->summed && exact->distances && exact->rest;
}

static const float *shot_of(const fewcast_exact_ncm *exact, size_t c, size_t shot) {
    const fewcast_episode *episode = exact->episode;
    return fewcast_pool_row(exact->pool, episode->support[episode->support_start[c] + shot]);
}

void fewcast_exact_ncm_advance(fewcast_exact_ncm *exact, size_t step) {
    const fewcast_kernels *kernels = fewcast_kernels_in_use();
    size_t ways = exact->episode->ways;
    size_t width = exact->pool->dimensions;
    for (size_t c = 0; c < ways; c++)
        for (; exact->summed[c] < exact->episode->shots[step * ways + c]; exact->summed[c]++)
            kernels->add_widened(shot_of(exact, c, exact->summed[c]), width,
                                 exact->sums + c * width);
}

/* To the mean of class c, without its shot `held` unless that is NULL. */
static void measure(const fewcast_exact_ncm *exact, const float *row, size_t c, const float *held) {
    size_t width = exact->pool->dimensions;
    const double *sum = exact->sums + c * width;
    double shots = exact->summed[c];
    if (held && shots > 1) {
        for (size_t j = 0; j < width; j++)
            exact->rest[j] = sum[j] - held[j];
        sum = exact->rest;
        shots--;
    }
    exact->distances[c] =
        fewcast_kernels_in_use()->scaled_distance(row, shots, sum, width) / (shots * shots);
}

static size_t first_nearest(const fewcast_exact_ncm *exact) {
    const double tie = 1 + 1e-13;
    double least = INFINITY;
    for (size_t c = 0; c < exact->episode->ways; c++)
        least = exact->distances[c] < least ? exact->distances[c] : least;
    size_t first = 0;
    while (exact->distances[first] > least * tie)
        first++;
    return first;
}

size_t fewcast_exact_ncm_classify(const fewcast_exact_ncm *exact, uint32_t row) {
    for (size_t c = 0; c < exact->episode->ways; c++)
        measure(exact, fewcast_pool_row(exact->pool, row), c, NULL);
    return first_nearest(exact);
}

bool fewcast_exact_ncm_wins_fold(const fewcast_exact_ncm *exact, size_t own, size_t fold) {
    const float *row = shot_of(exact, own, fold % exact->summed[own]);
    for (size_t c = 0; c < exact->episode->ways; c++)
        measure(exact, row, c, shot_of(exact, c, fold % exact->summed[c]));
    return first_nearest(exact) == own;
}

bool fewcast_exact_ncm_wins_alone(const fewcast_exact_ncm *exact, size_t own, size_t shot) {
    const float *row = shot_of(exact, own, shot);
    for (size_t c = 0; c < exact->episode->ways; c++)
        measure(exact, row, c, c == own ? row : NULL);
    return first_nearest(exact) == own;
}
