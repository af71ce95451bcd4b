/* The part of the `fewcast` estimator that reads unlabelled rows. See docs/unlabelled.md. */
#ifndef FEWCAST_ESTIMATE_UNLABELLED_REFINE_H
#define FEWCAST_ESTIMATE_UNLABELLED_REFINE_H

#include "estimate/fewcast/model.h"

/* Improves `model`, which holds what the shots alone say, or NaN. It changes nothing when the task
 * has neither unlabelled rows nor chosen shots. New arrays are taken from task->arena. */
fewcast_status fewcast_unlabelled_refine(fewcast_task *task, fewcast_model_output *model,
                                         fewcast_error *err);

#endif
