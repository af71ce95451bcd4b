#include "classify/ncm/means.h"

#include "kernels/kernels.h"

fewcast_status fewcast_ncm_fit(const fewcast_support_set *set, size_t step, fewcast_arena *arena,
                               fewcast_ncm *out, fewcast_error *err) {
    size_t ways = set->ways;
    size_t width = set->vectors.dimensions;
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
        uint32_t shots = set->shots[step * ways + c];
        for (size_t i = 0; i < shots; i++) {
            const float *row = fewcast_shot(set, c, i);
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
