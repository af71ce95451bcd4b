/* Solves several steps of an episode at once, one in each lane of a vector. It covers the usual
 * case alone: a few classes with equal shots, whose means and corrected distances span their space.
 * Whatever it leaves, a task works out for itself, and the two agree but for rounding. */
#ifndef FEWCAST_ESTIMATE_GAUSSIAN_BATCH_BATCH_H
#define FEWCAST_ESTIMATE_GAUSSIAN_BATCH_BATCH_H

#include "estimate/estimate.h"

enum { FEWCAST_BATCH_STEPS = FEWCAST_CELLS };

/* Starts as {0}. */
typedef struct fewcast_batch {
    size_t first_step, steps;
    fewcast_gaussians gaussians[FEWCAST_BATCH_STEPS];
    unsigned counted; /* the steps, as bits, that have their leave-one-out shares */
    double loo_by_class[FEWCAST_BATCH_STEPS][FEWCAST_FEW_WAYS];
} fewcast_batch;

/* Gives a fresh `task` what the batch has for its step; the task borrows from the batch. Past the
 * batch's steps, it first solves the next ones, up to `end_step`. */
void fewcast_batch_serve(fewcast_batch *batch, const fewcast_estimators *estimators,
                         size_t end_step, fewcast_task *task);

#endif
