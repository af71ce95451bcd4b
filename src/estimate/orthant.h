/* The probability that Gaussian noise crosses none of a class's boundaries. */
#ifndef FEWCAST_ESTIMATE_ORTHANT_H
#define FEWCAST_ESTIMATE_ORTHANT_H

#include "base/arena.h"
#include "base/error.h"
#include "base/random.h"

enum { FEWCAST_MAX_SPREADS = 3 };

/* The random points of one episode, made on first use and shared by its steps and estimators.
 * Each class has its own, so the classes' errors are independent. */
typedef struct fewcast_integrator {
    fewcast_stream stream;
    size_t ways;
    uint64_t draws; /* plain draws a class whose precision is asked for */
    struct fewcast_class_points *classes;
    size_t kept_bytes;
    fewcast_arena arena;
} fewcast_integrator;

/* Starts an episode; `draws` is the user's --draws. The integrator begins life as {0}. */
void fewcast_integrator_begin(fewcast_integrator *integrator, const fewcast_stream *stream,
                              size_t ways, uint64_t draws);
void fewcast_integrator_free(fewcast_integrator *integrator);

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
