/* Near-copies among the shots, such as video frames or augmented images. Each would vouch for the
 * others when held out, so a forecast keeps one shot of each group. */
#ifndef FEWCAST_ESTIMATE_FEWCAST_COPIES_H
#define FEWCAST_ESTIMATE_FEWCAST_COPIES_H

#include "estimate/task.h"

typedef struct fewcast_copies {
    size_t count; /* shots that nearly copy another of their class */
    /* NULL without any. Else for each shot, in the support's order, the shot that stands for its
     * group, which may be itself. */
    const uint32_t *original;
    const uint32_t *groups; /* ways: the shots of a class once a group counts as one */
    bool kept;              /* most classes are a single group, so the copies were not dropped */
} fewcast_copies;

/* Finds the near-copies, and points `*distinct` to a task with one shot a group. That is `task`
 * itself without copies, and also when most classes are a single group: such shots look just like
 * well separated classes, and only `groups` tells of them. All is taken from task->arena. */
fewcast_status fewcast_drop_copies(fewcast_task *task, fewcast_copies *copies,
                                   fewcast_task **distinct, fewcast_error *err);
/* The task with one shot a group, whatever the groups. `copies` are the task's, and not none. */
fewcast_status fewcast_keep_originals(fewcast_task *task, const fewcast_copies *copies,
                                      fewcast_task **distinct, fewcast_error *err);

#endif
