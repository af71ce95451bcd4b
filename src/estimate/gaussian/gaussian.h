/* The Gaussian estimators: the method of method.h, with a choice of distance and of covariance. */
#ifndef FEWCAST_ESTIMATE_GAUSSIAN_GAUSSIAN_H
#define FEWCAST_ESTIMATE_GAUSSIAN_GAUSSIAN_H

#include "estimate/estimate.h"

fewcast_estimate_fn fewcast_estimate_gaussian;
double fewcast_gaussian_seconds(const fewcast_shape *shape, uint64_t asked_draws);

/* Marks the models that `list` needs for this task, so that they are solved together. */
void fewcast_gaussians_want(const fewcast_estimators *list, fewcast_task *task);

#endif
