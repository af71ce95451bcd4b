#include "estimate/task.h"

#include "classify/evaluate.h"

fewcast_status fewcast_task_support(fewcast_task *task, const fewcast_support **out,
                                    fewcast_error *err) {
    if (!task->support) {
        fewcast_support *support = fewcast_arena_take(task->arena, 1, sizeof *support);
        if (!support) return fewcast_out_of_memory(err);
        fewcast_status status =
            task->nested
                ? fewcast_nested_support_at(task->nested, task->step, task->arena, support, err)
                : fewcast_support_from_rows(task->set, task->step, task->arena, support, err);
        if (status != FEWCAST_OK) return status;
        task->support = support;
    }
    *out = task->support;
    return FEWCAST_OK;
}

fewcast_status fewcast_task_held_out(fewcast_task *task, fewcast_folds folds, const double **shares,
                                     fewcast_error *err) {
    if (!task->held_out[folds]) {
        const fewcast_support *support = NULL;
        double *counted = fewcast_arena_take(task->arena, task->set->ways, sizeof *counted);
        fewcast_status status =
            counted ? fewcast_task_support(task, &support, err) : fewcast_out_of_memory(err);
        if (status == FEWCAST_OK)
            status = fewcast_hold_out(task->classifier, support, folds, counted, task->arena, err);
        if (status != FEWCAST_OK) return status;
        task->held_out[folds] = counted;
    }
    *shares = task->held_out[folds];
    return FEWCAST_OK;
}
