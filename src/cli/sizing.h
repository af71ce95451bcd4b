/* What a job will need. */
#ifndef FEWCAST_CLI_SIZING_H
#define FEWCAST_CLI_SIZING_H

#include "result/checkpoint.h"

/* Prints the tasks, memory, disk and core-hours on standard output. */
void fewcast_print_sizing(const fewcast_plan *plan);
/* Warns when the output's disk has no room for the rest of the journal and the result. */
void fewcast_warn_of_disk(const fewcast_checkpoint *checkpoint, fewcast_warnings *warnings);

#endif
