/* The back end with a step in each lane, which works from sums over the steps' shots. */
#ifndef FEWCAST_ESTIMATE_GAUSSIAN_LANES_BACKEND_H
#define FEWCAST_ESTIMATE_GAUSSIAN_LANES_BACKEND_H

#include "estimate/task.h"

/* Solves what it can of the task's wanted models, for `steps` steps from the task's on. Returns the
 * lanes, as bits, whose means and spreads single precision resolves. */
unsigned fewcast_lanes_solve(fewcast_task *task, size_t steps, const fewcast_nested_shots *nested,
                             const fewcast_shot_sums *sums, fewcast_gaussians *out);

#endif
