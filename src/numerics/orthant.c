#include "numerics/orthant.h"

#include <math.h>
#include <string.h>

#include "kernels/linalg.h"
#include "numerics/orthant_rules.h"

double fewcast_normal_cdf(double x) {
    return erfc(-x * M_SQRT1_2) / 2;
}

static void orthant_of_few(fewcast_integrator *integrator, size_t class_index,
                           const fewcast_boundaries *boundaries, const double *spreads,
                           size_t spread_count, double *probabilities) {
    size_t dimensions = boundaries->dimensions;
    fewcast_small_cell cell = {.count = boundaries->count};
    fewcast_dgemm(FEWCAST_A_BT, cell.count, cell.count, dimensions, boundaries->normals, dimensions,
                  boundaries->normals, dimensions, cell.covariance[0], FEWCAST_FEW_BOUNDARIES);
    memcpy(cell.gaps, boundaries->gaps, cell.count * sizeof(double));
    memcpy(cell.spreads, spreads, spread_count * sizeof(double));
    fewcast_orthant_of_small_cells(integrator, class_index, &cell, 1, spread_count);
    memcpy(probabilities, cell.probabilities, spread_count * sizeof(double));
}

fewcast_status fewcast_orthant(fewcast_integrator *integrator, size_t class_index,
                               const fewcast_boundaries *boundaries, const double *spreads,
                               size_t spread_count, double *probabilities, fewcast_arena *arena,
                               fewcast_error *err) {
    if (boundaries->count <= FEWCAST_FEW_BOUNDARIES) {
        orthant_of_few(integrator, class_index, boundaries, spreads, spread_count, probabilities);
        return FEWCAST_OK;
    }
    double positive[FEWCAST_MAX_SPREADS];
    double found[FEWCAST_MAX_SPREADS] = {0};
    size_t positive_count = 0;
    for (size_t s = 0; s < spread_count; s++)
        if (spreads[s] > 0) positive[positive_count++] = spreads[s];
    fewcast_arena_mark mark = fewcast_arena_here(arena);
    fewcast_status status = FEWCAST_OK;
    if (positive_count > 0)
        status = fewcast_orthant_by_draws(integrator, class_index, boundaries, positive,
                                          positive_count, found, arena, err);
    fewcast_arena_rewind(arena, mark);
    bool inside = true;
    for (size_t j = 0; j < boundaries->count && positive_count < spread_count; j++)
        inside = inside && boundaries->gaps[j] > 0;
    for (size_t s = 0, next = 0; s < spread_count; s++)
        probabilities[s] = spreads[s] > 0 ? found[next++] : inside;
    return status;
}
