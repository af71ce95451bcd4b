/* A task: all that an estimator may see of one step of an episode, and the work that estimators
 * share. The labels of the queries are not in it. */
#ifndef FEWCAST_ESTIMATE_TASK_H
#define FEWCAST_ESTIMATE_TASK_H

#include "classify/classifier.h"
#include "estimate/gaussian/models.h"
#include "numerics/mds.h"
#include "numerics/orthant.h"

/* The caller sets the first group and zeroes the rest. Estimators leave in `arena` what later
 * ones may use, and the caller rewinds it after the task. */
typedef struct fewcast_task {
    const fewcast_support_set *set;
    size_t step;
    const fewcast_classifier *classifier;
    /* How many queries each class will be tested on, which widens intervals; NULL is unlimited. */
    const uint32_t *query_counts;
    fewcast_nested_support *nested;                /* may be NULL */
    const struct fewcast_calibration *calibration; /* may be NULL */
    fewcast_mds mds;
    fewcast_integrator *integrator;
    fewcast_arena *arena;

    /* Computed on first use, unless a back end that solves many steps at once has filled them. */
    const fewcast_support *support;
    const struct fewcast_subspace *subspace;
    fewcast_gaussians gaussians;
    const double *held_out[FEWCAST_FOLDS_SINGLE + 1];
} fewcast_task;

fewcast_status fewcast_task_support(fewcast_task *task, const fewcast_support **out,
                                    fewcast_error *err);
/* As fewcast_hold_out, for the task's classifier. */
fewcast_status fewcast_task_held_out(fewcast_task *task, fewcast_folds folds, const double **shares,
                                     fewcast_error *err);

static inline const uint32_t *fewcast_task_shots(const fewcast_task *task) {
    return fewcast_shots_at(task->set, task->step);
}

#endif
