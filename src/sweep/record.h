/* Fills an episode's record from what a worker has computed. */
#ifndef FEWCAST_SWEEP_RECORD_H
#define FEWCAST_SWEEP_RECORD_H

#include "sweep/plan.h"

/* Writes the episode's shape, and makes every value missing. */
void fewcast_record_begin(const fewcast_plan *plan, const fewcast_block *block,
                          const fewcast_episode *episode, fewcast_episode_record *record);

typedef struct fewcast_task_outcome {
    fewcast_task *task;
    const fewcast_study_episode *whole;
    const double *correct;             /* queries of each class */
    const fewcast_estimate *estimates; /* one an estimator of the job */
} fewcast_task_outcome;

fewcast_status fewcast_record_task(const fewcast_plan *plan, const fewcast_block *block,
                                   const fewcast_task_outcome *outcome,
                                   fewcast_episode_record *record, fewcast_error *err);

#endif
