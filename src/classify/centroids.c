#include "classify/centroids.h"

#include <string.h>

#include "base/memory.h"
#include "classify/ncm/means.h"
#include "kernels/linalg.h"

fewcast_status fewcast_centroids_fit(const fewcast_training *training, fewcast_centroids *out,
                                     fewcast_error *err) {
    const fewcast_fit_request *request = training->request;
    fewcast_ncm ncm;
    fewcast_status status =
        fewcast_ncm_fit(request->set, request->step, training->arena, &ncm, err);
    *out = (fewcast_centroids){training, training->sizes, ncm.origin, ncm.means};
    return status;
}

fewcast_status fewcast_centroids_without(const fewcast_centroids *means, const uint32_t *held,
                                         size_t count, fewcast_centroids *out,
                                         fewcast_row_list *rows, fewcast_error *err) {
    const fewcast_training *training = means->training;
    size_t width = training->shots.vectors.dimensions;
    uint32_t *sizes = NULL;
    double *points = fewcast_arena_take(training->arena, training->ways * width, sizeof *points);
    if (!points || !fewcast_training_split(training, held, count, rows, &sizes))
        return fewcast_out_of_memory(err);
    memcpy(points, means->points, training->ways * width * sizeof *points);
    for (size_t i = 0; i < count; i++) {
        size_t c = training->classes[held[i]];
        const float *row = fewcast_listed_row(rows, i);
        const double *mean = means->points + c * width;
        double share = 1.0 / sizes[c];
#pragma omp simd
        for (size_t j = 0; j < width; j++)
            points[c * width + j] -= share * (row[j] - means->origin[j] - mean[j]);
    }
    *out = (fewcast_centroids){training, sizes, means->origin, points};
    return FEWCAST_OK;
}

fewcast_status fewcast_centroids_score(const fewcast_centroids *centroids,
                                       const fewcast_row_list *rows, double *scores,
                                       fewcast_error *err) {
    enum { TILE = FEWCAST_QUERY_TILE };
    fewcast_arena *arena = centroids->training->arena;
    size_t ways = centroids->training->ways;
    size_t width = rows->vectors.dimensions;
    fewcast_arena_mark mark = fewcast_arena_here(arena);
    double *wide = fewcast_arena_take(arena, fewcast_min(rows->count, TILE) * width, sizeof *wide);
    double *levels = fewcast_arena_take(arena, ways, sizeof *levels);
    if (!wide || !levels) return fewcast_out_of_memory(err);
    const double *points = centroids->points;
    for (size_t c = 0; c < ways; c++)
        levels[c] =
            centroids->training->kernels->dot(points + c * width, points + c * width, width) / 2;
    double unit = 1 / (rows->vectors.scale * rows->vectors.scale);
    for (size_t first = 0; first < rows->count; first += TILE) {
        const fewcast_row_list tile = fewcast_some_rows(rows, first, TILE);
        fewcast_widen_rows(&tile, centroids->origin, wide);
        fewcast_dgemm(FEWCAST_A_BT, ways, tile.count, width, points, width, wide, width,
                      scores + first, rows->count);
        for (size_t i = 0; i < tile.count; i++) {
            double level =
                centroids->training->kernels->dot(wide + i * width, wide + i * width, width) / 2;
            double *of_row = scores + first + i;
            for (size_t c = 0; c < ways; c++)
                of_row[c * rows->count] = (of_row[c * rows->count] - levels[c] - level) * unit;
        }
    }
    fewcast_arena_rewind(arena, mark);
    return FEWCAST_OK;
}

double fewcast_centroids_fold_seconds(const fewcast_fit_size *size, double held) {
    return size->dimensions *
           ((size->ways + held) / FEWCAST_STREAM_RATE + size->ways * held / FEWCAST_DOUBLE_RATE);
}
