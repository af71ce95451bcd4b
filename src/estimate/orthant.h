/* The probability that Gaussian noise crosses none of a class's boundaries. */
#ifndef FEWCAST_ESTIMATE_ORTHANT_H
#define FEWCAST_ESTIMATE_ORTHANT_H

#include "base/error.h"
#include "estimate/integrator.h"

enum { FEWCAST_MAX_SPREADS = 3 };

/* Boundary j is crossed when spread x (normals[j] . z) >= gaps[j], z being standard normal in
 * `dimensions`. Gaps may have any sign; an infinite one is never crossed. */
typedef struct fewcast_boundaries {
    size_t count, dimensions;
    const double *normals; /* count x dimensions */
    const double *gaps;
} fewcast_boundaries;

/* For each of at most FEWCAST_MAX_SPREADS spreads (0 is allowed), an unbiased estimate of the
 * probability of crossing no boundary. */
fewcast_status fewcast_orthant(fewcast_integrator *integrator, size_t class_index,
                               const fewcast_boundaries *boundaries, const double *spreads,
                               size_t spread_count, double *probabilities, fewcast_arena *arena,
                               fewcast_error *err);

/* A cell of few boundaries: j is crossed when spread x e_j >= gaps[j]. The covariance of e may be
 * singular. */
typedef struct fewcast_small_cell {
    size_t count;
    double covariance[FEWCAST_FEW_BOUNDARIES][FEWCAST_FEW_BOUNDARIES];
    double gaps[FEWCAST_FEW_BOUNDARIES];
    double spreads[FEWCAST_MAX_SPREADS];
    double probabilities[FEWCAST_MAX_SPREADS]; /* the answer */
} fewcast_small_cell;

/* fewcast_orthant for up to FEWCAST_CELLS classes at once, from `first_class` on. */
void fewcast_orthant_of_small_cells(fewcast_integrator *integrator, size_t first_class,
                                    fewcast_small_cell *cells, size_t cell_count,
                                    size_t spread_count);

/* The standard normal distribution function. */
double fewcast_normal_cdf(double x);

#endif
