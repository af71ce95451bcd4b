/* Scores that fit no distribution. */
#ifndef FEWCAST_ESTIMATE_BASELINES_H
#define FEWCAST_ESTIMATE_BASELINES_H

#include "estimate/estimator.h"

fewcast_estimate_fn fewcast_estimate_loo, fewcast_estimate_loo_single;

/* Each class's share of right answers over the balanced folds; NaN for a one-shot class. Computed
 * once a task. */
fewcast_status fewcast_loo_by_class(fewcast_task *task, const double **out, fewcast_error *err);

/* The Davies-Bouldin index; infinite when two means coincide. */
fewcast_status fewcast_davies_bouldin(fewcast_task *task, double *index, fewcast_error *err);

/* The most that single-precision products move a left-out shot's margin, over the largest squared
 * norm. It grows as the fewest `shots` of a class fall. */
double fewcast_held_out_rounding(size_t dimensions, uint32_t shots);

#endif
