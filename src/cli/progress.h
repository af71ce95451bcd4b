/* How far a sweep is: a bar on a terminal, sparse lines in a log, and a summary for `report`. */
#ifndef FEWCAST_CLI_PROGRESS_H
#define FEWCAST_CLI_PROGRESS_H

#include "result/checkpoint.h"

/* {0} shows nothing. */
typedef struct fewcast_progress {
    const fewcast_checkpoint *checkpoint;
    int columns; /* of the terminal; 0 for a log */
    bool drawn;
    double started, due;
    uint64_t tasks_before;
    double seconds_before, seconds_in_all; /* by the plan's model */
} fewcast_progress;

void fewcast_progress_start(fewcast_progress *progress, const fewcast_checkpoint *checkpoint);
/* Cheap to call often. */
void fewcast_progress_update(fewcast_progress *progress);
/* Takes the bar off the terminal. */
void fewcast_progress_end(fewcast_progress *progress);

/* Appends a sentence on how far the sweep to `output` is, if it has an unfinished one. */
fewcast_status fewcast_describe_unfinished(const char *output, fewcast_text *text,
                                           fewcast_error *err);

#endif
