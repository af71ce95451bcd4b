/* Which unlabelled rows to label next. */
#ifndef FEWCAST_ESTIMATE_UNLABELLED_NEXT_ROWS_H
#define FEWCAST_ESTIMATE_UNLABELLED_NEXT_ROWS_H

#include "estimate/task.h"

/* Writes `count` distinct places in task->unlabelled, best first. There must be so many. Copies
 * come last. Once these rows are shots, mark them in task->chosen. */
fewcast_status fewcast_unlabelled_choose(fewcast_task *task, size_t count, uint32_t *places,
                                         fewcast_error *err);

#endif
