#include "classify/ncm/means.h"

#include <math.h>

#include "base/memory.h"
#include "kernels/kernels.h"
#include "kernels/linalg.h"

fewcast_status fewcast_ncm_fit(const fewcast_pool *pool, const fewcast_episode *episode,
                               size_t step, fewcast_arena *arena, fewcast_ncm *out,
                               fewcast_error *err) {
    size_t ways = episode->ways;
    size_t width = pool->dimensions;
    *out = (fewcast_ncm){
        .ways = ways,
        .dimensions = width,
        .origin = fewcast_arena_take_zeroed(arena, width, sizeof(double)),
        .means = fewcast_arena_take_zeroed(arena, ways * width, sizeof(double)),
        .levels = fewcast_arena_take(arena, ways, sizeof(double)),
    };
    if (!out->origin || !out->means || !out->levels) return fewcast_out_of_memory(err);
    for (size_t c = 0; c < ways; c++) {
        double *mean = out->means + c * width;
        uint32_t shots = episode->shots[step * ways + c];
        for (size_t i = 0; i < shots; i++) {
            const float *row =
                fewcast_pool_row(pool, episode->support[episode->support_start[c] + i]);
            fewcast_kernels_in_use()->add_widened(row, width, mean);
        }
        double inverse = 1.0 / shots;
        double share = 1 / (double)ways;
        for (size_t j = 0; j < width; j++) {
            mean[j] *= inverse;
            out->origin[j] += mean[j] * share;
        }
    }
    for (size_t c = 0; c < ways; c++) {
        double *mean = out->means + c * width;
        double norm = 0;
#pragma omp simd reduction(+ : norm)
        for (size_t j = 0; j < width; j++) {
            mean[j] -= out->origin[j];
            norm += mean[j] * mean[j];
        }
        out->levels[c] = norm / 2;
    }
    return FEWCAST_OK;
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
