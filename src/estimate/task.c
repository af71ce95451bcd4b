#include "estimate/task.h"

fewcast_status fewcast_task_support(fewcast_task *task, const fewcast_support **out,
                                    fewcast_error *err) {
    if (!task->support) {
        fewcast_support *support = fewcast_arena_take(task->arena, 1, sizeof *support);
        if (!support) return fewcast_out_of_memory(err);
        fewcast_status status =
            task->nested
                ? fewcast_nested_support_at(task->nested, task->step, task->arena, support, err)
                : fewcast_support_from_rows(task->pool, task->episode, task->step, task->arena,
                                            support, err);
        if (status != FEWCAST_OK) return status;
        task->support = support;
    }
    *out = task->support;
    return FEWCAST_OK;
}
