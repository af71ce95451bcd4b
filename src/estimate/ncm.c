#include "estimate/ncm.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "kernels/kernels.h"
#include "kernels/linalg.h"

fewcast_status fewcast_ncm_init(const fewcast_pool *pool, const fewcast_episode *episode,
                                fewcast_arena *arena, fewcast_ncm *out, fewcast_error *err) {
    size_t ways = episode->ways;
    size_t width = pool->dimensions;
    *out = (fewcast_ncm){
        .ways = ways,
        .dimensions = width,
        .origin = fewcast_arena_take(arena, width, sizeof(double)),
        .means = fewcast_arena_take(arena, ways * width, sizeof(double)),
        .levels = fewcast_arena_take(arena, ways, sizeof(double)),
        .sums = fewcast_arena_take_zeroed(arena, ways * width, sizeof(double)),
        .summed = fewcast_arena_take_zeroed(arena, ways, sizeof(uint32_t)),
    };
    bool allocated = out->origin && out->means && out->levels && out->sums && out->summed;
    return allocated ? FEWCAST_OK : fewcast_out_of_memory(err);
}

void fewcast_ncm_advance(fewcast_ncm *ncm, const fewcast_pool *pool, const fewcast_episode *episode,
                         size_t step) {
    size_t width = ncm->dimensions;
    double *origin = ncm->origin;
    memset(origin, 0, width * sizeof *origin);
    for (size_t c = 0; c < ncm->ways; c++) {
        double *sum = ncm->sums + c * width;
        const uint32_t *support = episode->support + episode->support_start[c];
        for (; ncm->summed[c] < episode->shots[step * ncm->ways + c]; ncm->summed[c]++)
            fewcast_kernels_in_use()->add_widened(fewcast_pool_row(pool, support[ncm->summed[c]]),
                                                  width, sum);
        double weight = 1 / ((double)ncm->summed[c] * (double)ncm->ways);
        for (size_t j = 0; j < width; j++)
            origin[j] += sum[j] * weight;
    }
    for (size_t c = 0; c < ncm->ways; c++) {
        const double *sum = ncm->sums + c * width;
        double *mean = ncm->means + c * width;
        double inverse = 1.0 / ncm->summed[c];
        double norm = 0;
#pragma omp simd reduction(+ : norm)
        for (size_t j = 0; j < width; j++) {
            mean[j] = sum[j] * inverse - origin[j];
            norm += mean[j] * mean[j];
        }
        ncm->levels[c] = norm / 2;
    }
}

fewcast_status fewcast_ncm_fit(const fewcast_pool *pool, const fewcast_episode *episode,
                               size_t step, fewcast_arena *arena, fewcast_ncm *out,
                               fewcast_error *err) {
    fewcast_status status = fewcast_ncm_init(pool, episode, arena, out, err);
    if (status == FEWCAST_OK) fewcast_ncm_advance(out, pool, episode, step);
    return status;
}

/* Scores within rounding of the best are a tie. */
static uint32_t first_best(const fewcast_ncm *ncm, const double *products, double tolerance) {
    double best = -INFINITY;
    for (size_t c = 0; c < ncm->ways; c++) {
        double score = products[c] - ncm->levels[c];
        best = score > best ? score : best;
    }
    uint32_t first = 0;
    while (products[first] - ncm->levels[first] < best - tolerance)
        first++;
    return first;
}

fewcast_status fewcast_ncm_classify(const fewcast_ncm *ncm, const fewcast_pool *pool,
                                    const uint32_t *rows, size_t count, uint32_t *decisions,
                                    fewcast_arena *arena, fewcast_error *err) {
    enum { TILE = 256 };
    size_t width = ncm->dimensions;
    size_t tile = fewcast_min(count, TILE);
    fewcast_arena_mark mark = fewcast_arena_here(arena);
    double *vectors = fewcast_arena_take(arena, tile * (width + ncm->ways), sizeof *vectors);
    if (!vectors) return fewcast_out_of_memory(err);
    double *products = vectors + tile * width;
    double highest = 0;
    for (size_t c = 0; c < ncm->ways; c++)
        highest = fmax(highest, ncm->levels[c]);

    for (size_t done = 0; done < count; done += tile) {
        size_t height = fewcast_min(tile, count - done);
        double norms[TILE];
        for (size_t i = 0; i < height; i++) {
            const float *row = fewcast_pool_row(pool, rows[done + i]);
            double *vector = vectors + i * width;
            double norm = 0;
#pragma omp simd reduction(+ : norm)
            for (size_t j = 0; j < width; j++) {
                vector[j] = row[j] - ncm->origin[j];
                norm += vector[j] * vector[j];
            }
            norms[i] = norm;
        }
        fewcast_dgemm(FEWCAST_A_BT, height, ncm->ways, width, vectors, width, ncm->means, width,
                      products, ncm->ways);
        for (size_t i = 0; i < height; i++)
            decisions[done + i] =
                first_best(ncm, products + i * ncm->ways, 1e-13 * (highest + norms[i]));
    }
    fewcast_arena_rewind(arena, mark);
    return FEWCAST_OK;
}
