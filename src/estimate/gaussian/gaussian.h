/* The Gaussian estimators of Bendou et al. (GRETSI 2023): correct the distances between the means,
 * place points at those distances, and integrate each class's Gaussian over its own cell. */
#ifndef FEWCAST_ESTIMATE_GAUSSIAN_GAUSSIAN_H
#define FEWCAST_ESTIMATE_GAUSSIAN_GAUSSIAN_H

#include "estimate/estimate.h"
#include "estimate/gaussian/shares.h"

fewcast_estimate_fn fewcast_estimate_gaussian;
double fewcast_gaussian_seconds(const fewcast_shape *shape, uint64_t asked_draws);

/* Marks the models that `list` needs for this task, so that they are solved together. */
void fewcast_gaussians_want(const fewcast_estimators *list, fewcast_task *task);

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

#endif
