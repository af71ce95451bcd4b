/* Near-copies among the shots would make every unlabelled row look far from its class. */
#ifndef FEWCAST_ESTIMATE_UNLABELLED_DISTINCT_H
#define FEWCAST_ESTIMATE_UNLABELLED_DISTINCT_H

#include "estimate/unlabelled/posterior.h"

/* Points `*distinct` to the task with one shot for each group of near-copies, which is `task`
 * itself without any, and fills its posterior. All is taken from task->arena. */
fewcast_status fewcast_distinct_posterior(fewcast_task *task, fewcast_task **distinct,
                                          fewcast_error *err);

#endif
