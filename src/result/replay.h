/* The work in a journal as tasks of a layout, whatever blocks and columns it was saved in. */
#ifndef FEWCAST_RESULT_REPLAY_H
#define FEWCAST_RESULT_REPLAY_H

#include "result/journal.h"
#include "result/task_set.h"

/* Starts as {0}; the owner frees `tasks.ranges`. */
typedef struct fewcast_saved_work {
    fewcast_task_set tasks;
    uint64_t end_episode; /* past the last one saved, which may lie outside the layout */
    fewcast_usage usage;  /* as of the last entry */
} fewcast_saved_work;

/* After fewcast_journal_identity. Warns of damage, and of variables that the records lack. */
fewcast_status fewcast_replay_find(fewcast_journal *journal, const fewcast_result_layout *layout,
                                   fewcast_saved_work *work, fewcast_warnings *warnings,
                                   fewcast_error *err);

/* Writes all the layout's tasks, which the journal must hold, to a file created with it. */
fewcast_status fewcast_replay_write(fewcast_journal *journal, const fewcast_result_layout *layout,
                                    fewcast_netcdf *file, fewcast_error *err);

#endif
