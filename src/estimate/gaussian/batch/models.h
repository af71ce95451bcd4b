/* The Gaussian estimators of estimate/gaussian.h, with a step in each lane. */
#ifndef FEWCAST_ESTIMATE_GAUSSIAN_BATCH_MODELS_H
#define FEWCAST_ESTIMATE_GAUSSIAN_BATCH_MODELS_H

#include "estimate/gaussian/batch/matrix.h"
#include "estimate/task.h"

/* The supports. Matrices are of order ways - 1, over the differences of the means from the first.
 */
typedef struct fewcast_batch_fit {
    size_t ways;
    unsigned lanes; /* in which all of this holds */
    fewcast_lanes distances[FEWCAST_FEW_WAYS][FEWCAST_FEW_WAYS];
    fewcast_lanes noises[FEWCAST_FEW_WAYS];         /* trace(S_c) / k */
    fewcast_matrices means, axes;                   /* their coordinates, and the inverse of that */
    fewcast_matrices covariances[FEWCAST_FEW_WAYS]; /* of a shot's products with the differences */
    fewcast_lanes variances[FEWCAST_FEW_WAYS], shared_variance;
} fewcast_batch_fit;

void fewcast_batch_fit_sums(const fewcast_nested_shots *nested, const fewcast_shot_sums *sums,
                            unsigned lanes, fewcast_batch_fit *out);

/* Solves the models that `task` wants, into the `gaussians` of each lane where it can. */
void fewcast_batch_solve_models(const fewcast_batch_fit *fit, const fewcast_task *task,
                                fewcast_gaussians *gaussians);

#endif
