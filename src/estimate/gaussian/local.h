/* The back end for one task on one rank, which takes any task. */
#ifndef FEWCAST_ESTIMATE_GAUSSIAN_LOCAL_H
#define FEWCAST_ESTIMATE_GAUSSIAN_LOCAL_H

#include "estimate/gaussian/method.h"

/* Solves the models of one distance that task->gaussians wants. */
fewcast_status fewcast_local_solve(fewcast_task *task, fewcast_distance distance,
                                   fewcast_error *err);

#endif
