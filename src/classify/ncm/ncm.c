/* Nearest class mean, under the Euclidean distance. */
#include <math.h>

#include "base/memory.h"
#include "classify/ncm/count.h"
#include "classify/ncm/held_out.h"
#include "classify/ncm/means.h"
#include "kernels/linalg.h"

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

static fewcast_status label_rows(const fewcast_ncm *ncm, const fewcast_vectors *queries,
                                 const uint32_t *rows, size_t count, uint32_t *labels,
                                 fewcast_arena *arena, fewcast_error *err) {
    enum { TILE = 256 };
    size_t width = ncm->dimensions;
    size_t tile = fewcast_min(count, TILE);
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
            const float *row = fewcast_vector(queries, rows[done + i]);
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
            labels[done + i] =
                first_best(ncm, products + i * ncm->ways, 1e-13 * (highest + norms[i]));
    }
    return FEWCAST_OK;
}

static fewcast_status label(const fewcast_support_set *set, size_t step,
                            const fewcast_vectors *queries, const uint32_t *rows, size_t count,
                            uint32_t *labels, fewcast_arena *arena, fewcast_error *err) {
    fewcast_arena_mark mark = fewcast_arena_here(arena);
    fewcast_ncm ncm;
    fewcast_status status = fewcast_ncm_fit(set, step, arena, &ncm, err);
    if (status == FEWCAST_OK) status = label_rows(&ncm, queries, rows, count, labels, arena, err);
    fewcast_arena_rewind(arena, mark);
    return status;
}

static double seconds(const fewcast_shape *shape, bool from_gram) {
    double ways = shape->ways;
    if (from_gram)
        return ways * ways * shape->most_shots * (shape->class_size + 100) / FEWCAST_STREAM_RATE;
    double shots = ways * shape->most_shots;
    double terms = (ways - 1) * shape->steps;
    bool nested = fewcast_nesting_pays((size_t)ways, (size_t)shots, (size_t)shape->steps,
                                       (size_t)shape->dimensions);
    return terms * ways * shape->queries * (shape->dimensions + 8) / FEWCAST_PRODUCT_RATE +
           (ways * shape->queries + shots) * shape->dimensions / FEWCAST_STREAM_RATE +
           (nested ? fewcast_products_seconds(shots, shape->dimensions) : 0);
}

const fewcast_classifier fewcast_ncm_classifier = {
    .name = "ncm",
    .label = label,
    .seconds = seconds,
    .count_correct = fewcast_ncm_count_correct,
    .hold_out = fewcast_ncm_hold_out,
};
