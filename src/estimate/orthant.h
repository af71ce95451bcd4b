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

/* P(e_j < gaps[j] for all j), where e has the count x count `covariance`, which may be singular. */
fewcast_status fewcast_orthant_of_covariance(fewcast_integrator *integrator, size_t class_index,
                                             size_t count, const double *covariance,
                                             const double *gaps, double *probability,
                                             fewcast_arena *arena, fewcast_error *err);

/* The standard normal distribution function. */
double fewcast_normal_cdf(double x);

#endif
