#include "numerics/design.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "kernels/linalg.h"
#include "kernels/symmetric.h"

bool fewcast_design_init(fewcast_design *design, size_t rows, size_t coordinates,
                         fewcast_arena *arena) {
    size_t stride = fewcast_round_up(coordinates + 1, FEWCAST_CELLS);
    *design = (fewcast_design){rows, coordinates + 1, stride,
                               fewcast_arena_take_zeroed(arena, rows * stride, sizeof(double))};
    for (size_t i = 0; design->values && i < rows; i++)
        design->values[i * stride] = 1;
    return design->values;
}

static bool add_weighted_rows(const fewcast_design *design, const double *weights, double *matrix,
                              fewcast_arena *arena) {
    enum { BAND = 256 };
    size_t stride = design->stride;
    fewcast_arena_mark mark = fewcast_arena_here(arena);
    double *band =
        fewcast_arena_take(arena, fewcast_min(BAND, design->rows) * stride, sizeof *band);
    if (!band) return false;
    for (size_t first = 0; first < design->rows; first += BAND) {
        size_t count = fewcast_min(BAND, design->rows - first);
        for (size_t i = 0; i < count; i++) {
            double root = sqrt(weights[first + i]);
            for (size_t j = 0; j < stride; j++)
                band[i * stride + j] = root * design->values[(first + i) * stride + j];
        }
        fewcast_add_outer_products(design->columns, 1, band, count, stride, matrix);
    }
    fewcast_arena_rewind(arena, mark);
    return true;
}

fewcast_status fewcast_design_factor(const fewcast_design *design, const double *weights,
                                     double penalty, double *factor, fewcast_arena *arena,
                                     fewcast_error *err) {
    /* Keeps dependent columns apart when the penalty is lost in the rounding of the sums. */
    const double least_penalty = 1e-12;
    size_t order = design->columns;
    memset(factor, 0, order * order * sizeof *factor);
    if (!weights)
        fewcast_add_outer_products(order, 1, design->values, design->rows, design->stride, factor);
    else if (!add_weighted_rows(design, weights, factor, arena))
        return fewcast_out_of_memory(err);
    for (size_t j = 1; j < order; j++)
        factor[j * order + j] += fmax(penalty, least_penalty * factor[j * order + j]);
    if (fewcast_cholesky(order, factor, 0)) return FEWCAST_OK;
    return fewcast_fail(err, FEWCAST_FAILED, "a linear model of %zu weights is singular", order);
}

void fewcast_design_score(const fewcast_design *design, const double *weights, size_t models,
                          const uint32_t *rows, size_t count, double *scores) {
    const fewcast_kernels *kernels = fewcast_kernels_in_use();
    size_t stride = design->stride;
    for (size_t i = 0; i < count; i++)
        for (size_t m = 0; m < models; m++)
            scores[m * count + i] =
                kernels->dot(weights + m * stride, design->values + rows[i] * stride, stride);
}
