/* The design matrix of a linear model with an intercept. A model's weights are rows of the same
 * form: the intercept, a weight a coordinate, and zeros. */
#ifndef FEWCAST_NUMERICS_DESIGN_H
#define FEWCAST_NUMERICS_DESIGN_H

#include <stdint.h>

#include "base/arena.h"
#include "base/error.h"
#include "kernels/kernels.h"

typedef struct fewcast_design {
    size_t rows, columns;
    size_t stride;  /* `columns`, rounded up to FEWCAST_CELLS */
    double *values; /* each row is 1, a point's coordinates, and zeros */
} fewcast_design;

/* With every coordinate zero. False when out of memory. */
bool fewcast_design_init(fewcast_design *design, size_t rows, size_t coordinates,
                         fewcast_arena *arena);

static inline double *fewcast_design_point(const fewcast_design *design, size_t row) {
    return design->values + row * design->stride + 1;
}

/* Writes the Cholesky factor (columns x columns) of the sum of weights[i] x_i x_i' over the rows,
 * plus `penalty` on the diagonal but for the intercept. Without `weights`, each is 1. */
fewcast_status fewcast_design_factor(const fewcast_design *design, const double *weights,
                                     double penalty, double *factor, fewcast_arena *arena,
                                     fewcast_error *err);

/* scores (models x count) = each model's value at the rows listed. */
void fewcast_design_score(const fewcast_design *design, const double *weights, size_t models,
                          const uint32_t *rows, size_t count, double *scores);

#endif
