/* The probability that Gaussian noise crosses none of a class's boundaries. */
#ifndef FEWCAST_NUMERICS_ORTHANT_H
#define FEWCAST_NUMERICS_ORTHANT_H

#include "base/error.h"
#include "numerics/integrator.h"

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

/* Cells of few boundaries whose lines are aimed already. */
typedef struct fewcast_line_request {
    const fewcast_lines *lines;
    unsigned lanes; /* to solve, as bits */
    size_t classes[FEWCAST_CELLS];
    size_t boundaries[FEWCAST_CELLS]; /* without the repeated ones */
    double spreads[FEWCAST_CELLS];
} fewcast_line_request;

/* fewcast_orthant for one spread a lane. Other lanes' probabilities are left as they are. */
void fewcast_orthant_of_lines(fewcast_integrator *integrator, const fewcast_line_request *request,
                              double probabilities[FEWCAST_CELLS]);

/* The standard normal distribution function. */
double fewcast_normal_cdf(double x);

#endif
