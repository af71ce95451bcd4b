#include "estimate/unlabelled/distinct.h"

#include "estimate/fewcast/copies.h"

fewcast_status fewcast_distinct_posterior(fewcast_task *task, fewcast_task **distinct,
                                          fewcast_error *err) {
    fewcast_copies copies;
    const fewcast_posterior *posterior = NULL;
    *distinct = task;
    /* Only a task without near-copies keeps a posterior. */
    if (task->posterior) return FEWCAST_OK;
    fewcast_status status = fewcast_drop_copies(task, &copies, distinct, err);
    /* The shots alone cannot tell a class of copies from a tight class. The rows can. */
    if (status == FEWCAST_OK && *distinct == task && copies.count > 0)
        status = fewcast_keep_originals(task, &copies, distinct, err);
    return status == FEWCAST_OK ? fewcast_task_posterior(*distinct, &posterior, err) : status;
}
