/* The Gaussian estimators of Bendou et al. (GRETSI 2023): correct the distances between the means,
 * place points at those distances, and integrate each class's Gaussian over its own cell. */
#ifndef FEWCAST_ESTIMATE_GAUSSIAN_H
#define FEWCAST_ESTIMATE_GAUSSIAN_H

#include "estimate/estimator.h"

fewcast_estimate_fn fewcast_estimate_gaussian, fewcast_estimate_oracle;

/* The covariance that `estimator` uses on this task: the paper's rule made definite. */
fewcast_covariance fewcast_gaussian_covariance(const fewcast_estimator *estimator,
                                               const fewcast_task *task);

/* `squared` is R, and `noise` is trace(S_a) / k_a + trace(S_b) / k_b: R's bias by Lemma 1. */
static inline double fewcast_corrected_distance(fewcast_distance kind, double squared,
                                                double noise) {
    if (kind == FEWCAST_DISTANCE_NAIVE) return squared;
    if (squared <= noise) return 0;
    double unbiased = squared - noise;
    return kind == FEWCAST_DISTANCE_PAPER ? unbiased : unbiased * unbiased / squared;
}

typedef struct fewcast_layout {
    size_t ways, dimensions;
    const double *points;    /* ways x dimensions */
    double coincident;       /* points this close, squared, share their score */
    const uint32_t *classes; /* NULL, or the class of each point, when they are a selection */
} fewcast_layout;

/* `points` are centred. */
fewcast_layout fewcast_layout_of(size_t ways, size_t dimensions, const double *points);

/* The share of a class's draws that stay nearest to its point, for each spread. A draw is the
 * point plus spread x z, or plus spread x factor' z given a `factor` of rank x dimensions. */
fewcast_status fewcast_class_shares(fewcast_integrator *integrator, const fewcast_layout *layout,
                                    size_t class_index, const double *factor, size_t rank,
                                    const double *spreads, size_t spread_count, double *shares,
                                    fewcast_arena *arena, fewcast_error *err);

/* Writes such a factor of a `covariance`, which is spoilt and whose diagonal has the mean
 * `variance`. Returns its rank. */
size_t fewcast_factor_covariance(size_t dimensions, double *covariance, double variance,
                                 double *factor);

#endif
