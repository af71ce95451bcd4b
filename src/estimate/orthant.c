#include "estimate/orthant.h"

#include <math.h>

#include "estimate/orthant_rules.h"
#include "kernels/linalg.h"

double fewcast_normal_cdf(double x) {
    return erfc(-x * M_SQRT1_2) / 2;
}

static bool starts_inside(size_t count, const double *gaps) {
    for (size_t j = 0; j < count; j++)
        if (!(gaps[j] > 0)) return false;
    return true;
}

fewcast_status fewcast_orthant(fewcast_integrator *integrator, size_t class_index,
                               const fewcast_boundaries *boundaries, const double *spreads,
                               size_t spread_count, double *probabilities, fewcast_arena *arena,
                               fewcast_error *err) {
    size_t count = boundaries->count;
    size_t dimensions = boundaries->dimensions;
    double positive[FEWCAST_MAX_SPREADS];
    double found[FEWCAST_MAX_SPREADS] = {0};
    size_t positive_count = 0;
    for (size_t s = 0; s < spread_count; s++)
        if (spreads[s] > 0) positive[positive_count++] = spreads[s];

    fewcast_status status = FEWCAST_OK;
    if (positive_count > 0 && count <= FEWCAST_FEW_BOUNDARIES) {
        double covariance[FEWCAST_FEW_BOUNDARIES * FEWCAST_FEW_BOUNDARIES];
        fewcast_dgemm(FEWCAST_A_BT, count, count, dimensions, boundaries->normals, dimensions,
                      boundaries->normals, dimensions, covariance, count);
        fewcast_orthant_on_lattices(integrator, class_index, count, covariance, boundaries->gaps,
                                    positive, positive_count, found);
    } else if (positive_count > 0) {
        fewcast_arena_mark mark = fewcast_arena_here(arena);
        status = fewcast_orthant_by_draws(integrator, class_index, boundaries, positive,
                                          positive_count, found, arena, err);
        fewcast_arena_rewind(arena, mark);
    }
    for (size_t s = 0, next = 0; s < spread_count; s++)
        probabilities[s] = spreads[s] > 0 ? found[next++] : starts_inside(count, boundaries->gaps);
    return status;
}

/* Factors the correlations, so that a boundary of small variance keeps its digits. */
static fewcast_status normals_of(size_t count, const double *covariance, fewcast_arena *arena,
                                 fewcast_boundaries *out, fewcast_error *err) {
    double *deviations = fewcast_arena_take(arena, count, sizeof(double));
    double *matrix = fewcast_arena_take(arena, count * count, sizeof(double));
    double *factor = fewcast_arena_take(arena, count * count, sizeof(double));
    if (!deviations || !matrix || !factor) return fewcast_out_of_memory(err);
    for (size_t j = 0; j < count; j++)
        deviations[j] = sqrt(fmax(covariance[j * count + j], 0));
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j < count; j++) {
            double scale = deviations[i] * deviations[j];
            matrix[i * count + j] = scale > 0 ? covariance[i * count + j] / scale : 0;
        }
    size_t rank = fewcast_low_rank_factor(count, matrix, count, 1e-10, factor);
    for (size_t j = 0; j < count; j++)
        for (size_t t = 0; t < rank; t++)
            matrix[j * rank + t] = factor[t * count + j] * deviations[j];
    out->dimensions = rank;
    out->normals = matrix;
    return FEWCAST_OK;
}

fewcast_status fewcast_orthant_of_covariance(fewcast_integrator *integrator, size_t class_index,
                                             size_t count, const double *covariance,
                                             const double *gaps, double *probability,
                                             fewcast_arena *arena, fewcast_error *err) {
    const double spread = 1;
    if (count <= FEWCAST_FEW_BOUNDARIES) {
        fewcast_orthant_on_lattices(integrator, class_index, count, covariance, gaps, &spread, 1,
                                    probability);
        return FEWCAST_OK;
    }
    fewcast_arena_mark mark = fewcast_arena_here(arena);
    fewcast_boundaries boundaries = {.count = count, .gaps = gaps};
    fewcast_status status = normals_of(count, covariance, arena, &boundaries, err);
    if (status == FEWCAST_OK)
        status = fewcast_orthant_by_draws(integrator, class_index, &boundaries, &spread, 1,
                                          probability, arena, err);
    fewcast_arena_rewind(arena, mark);
    return status;
}
