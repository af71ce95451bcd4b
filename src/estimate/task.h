/* A task: one support set to judge, with the work that its estimators share. */
#ifndef FEWCAST_ESTIMATE_TASK_H
#define FEWCAST_ESTIMATE_TASK_H

#include "estimate/support.h"
#include "numerics/orthant.h"

typedef enum { FEWCAST_MDS_SMACOF, FEWCAST_MDS_CLASSICAL } fewcast_mds;

typedef enum {
    FEWCAST_DISTANCE_NAIVE,
    FEWCAST_DISTANCE_PAPER,
    FEWCAST_DISTANCE_PROJECTED,
    FEWCAST_DISTANCES
} fewcast_distance;

typedef enum {
    FEWCAST_COVARIANCE_IDENTITY,
    FEWCAST_COVARIANCE_SHARED,
    FEWCAST_COVARIANCE_ISOTROPIC,
    FEWCAST_COVARIANCE_FULL,
    FEWCAST_COVARIANCES,
    FEWCAST_COVARIANCE_BY_RULE = FEWCAST_COVARIANCES /* the paper's choice of shared or full */
} fewcast_covariance;

/* A set of Gaussian models, and their accuracies once `solved`. */
typedef struct fewcast_gaussians {
    bool wanted[FEWCAST_DISTANCES][FEWCAST_COVARIANCES];
    bool solved[FEWCAST_DISTANCES][FEWCAST_COVARIANCES];
    double accuracy[FEWCAST_DISTANCES][FEWCAST_COVARIANCES];
} fewcast_gaussians;

/* The caller sets the first group and zeroes the rest. Estimators leave in `arena` what later
 * ones may use, and the caller rewinds it after the task. A batch or a team may fill `gaussians`
 * and `loo_by_class` in advance, without the `support`. */
typedef struct fewcast_task {
    const fewcast_pool *pool;
    const fewcast_episode *episode; /* without queries, intervals are for unlimited ones */
    size_t step;
    fewcast_nested_support *nested;                /* may be NULL */
    const struct fewcast_calibration *calibration; /* may be NULL */
    fewcast_mds mds;
    fewcast_integrator *integrator;
    fewcast_arena *arena;
    double *oracle; /* may be NULL; kept from step to step of an episode, NaN at the first */

    const fewcast_support *support;
    const struct fewcast_subspace *subspace;
    fewcast_gaussians gaussians;
    const double *loo_by_class;
} fewcast_task;

/* The task's support statistics, computed on first use. */
fewcast_status fewcast_task_support(fewcast_task *task, const fewcast_support **out,
                                    fewcast_error *err);

static inline const uint32_t *fewcast_task_shots(const fewcast_task *task) {
    return task->episode->shots + task->step * task->episode->ways;
}

#endif
