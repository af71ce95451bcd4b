#include "estimate/davies_bouldin.h"

#include <math.h>

#include "base/memory.h"
#include "classify/ncm/means.h"
#include "kernels/linalg.h"

/* Above this, a support's products of every mean with every shot are too dear to make for it. */
enum { MOST_WAYS_FROM_SUPPORT = 512, PANEL = 256 };

static double similarity(double radii, double squared_distance) {
    return squared_distance > 0 ? radii / sqrt(squared_distance) : INFINITY;
}

static fewcast_status worst_from_support(fewcast_task *task, double *radii, double *worst,
                                         fewcast_error *err) {
    const fewcast_support *support = NULL;
    fewcast_status status = fewcast_task_support(task, &support, err);
    if (status != FEWCAST_OK) return status;
    size_t ways = support->ways;
    for (size_t c = 0; c < ways; c++)
        for (size_t shot = support->first[c]; shot < support->first[c + 1]; shot++) {
            double squared = fewcast_support_distance(support, shot, c);
            if (squared > support->rounding) radii[c] += sqrt(squared) / support->shots[c];
        }
    for (size_t a = 0; a < ways; a++)
        for (size_t b = 0; b < a; b++) {
            double value = similarity(radii[a] + radii[b], support->distances[a * ways + b]);
            worst[a] = value > worst[a] ? value : worst[a];
            worst[b] = value > worst[b] ? value : worst[b];
        }
    return FEWCAST_OK;
}

static double radius_of(const fewcast_task *task, const fewcast_ncm *ncm, size_t c) {
    const double *mean = ncm->means + c * ncm->dimensions;
    uint32_t shots = fewcast_task_shots(task)[c];
    double radius = 0;
    for (size_t i = 0; i < shots && shots > 1; i++) {
        const float *row = fewcast_shot(task->set, c, i);
        double squared = 0;
#pragma omp simd reduction(+ : squared)
        for (size_t t = 0; t < ncm->dimensions; t++) {
            double deviation = row[t] - ncm->origin[t] - mean[t];
            squared += deviation * deviation;
        }
        radius += sqrt(squared) / shots;
    }
    return radius;
}

static fewcast_status worst_from_features(fewcast_task *task, double *radii, double *worst,
                                          fewcast_error *err) {
    size_t ways = task->set->ways;
    size_t width = task->set->vectors.dimensions;
    double *products = fewcast_arena_take(task->arena, PANEL * ways, sizeof *products);
    if (!products) return fewcast_out_of_memory(err);
    fewcast_ncm ncm;
    fewcast_status status = fewcast_ncm_fit(task->set, task->step, task->arena, &ncm, err);
    if (status != FEWCAST_OK) return status;
    double rounding = 0;
    for (size_t c = 0; c < ways; c++) {
        radii[c] = radius_of(task, &ncm, c);
        rounding = fmax(rounding, FEWCAST_DOUBLE_ROUNDING * 2 * ncm.levels[c]);
    }
    for (size_t first = 0; first < ways; first += PANEL) {
        size_t end = fewcast_min(first + PANEL, ways);
        fewcast_dgemm(FEWCAST_A_BT, end - first, end, width, ncm.means + first * width, width,
                      ncm.means, width, products, end);
        for (size_t a = first; a < end; a++)
            for (size_t b = 0; b < a; b++) {
                double squared =
                    2 * (ncm.levels[a] + ncm.levels[b] - products[(a - first) * end + b]);
                double value = similarity(radii[a] + radii[b], squared > rounding ? squared : 0);
                worst[a] = value > worst[a] ? value : worst[a];
                worst[b] = value > worst[b] ? value : worst[b];
            }
    }
    return FEWCAST_OK;
}

fewcast_status fewcast_davies_bouldin(fewcast_task *task, double *index, fewcast_error *err) {
    size_t ways = task->set->ways;
    double *radii = fewcast_arena_take_zeroed(task->arena, 2 * ways, sizeof *radii);
    if (!radii) return fewcast_out_of_memory(err);
    double *worst = radii + ways;
    fewcast_status status = FEWCAST_OK;
    if (ways <= MOST_WAYS_FROM_SUPPORT) {
        status = worst_from_support(task, radii, worst, err);
    } else {
        fewcast_arena_mark mark = fewcast_arena_here(task->arena);
        status = worst_from_features(task, radii, worst, err);
        fewcast_arena_rewind(task->arena, mark);
    }
    *index = 0;
    for (size_t c = 0; c < ways; c++)
        *index += worst[c] / (double)ways;
    return status;
}
