/* The files that a job reads. */
#ifndef FEWCAST_CLI_JOB_FILES_H
#define FEWCAST_CLI_JOB_FILES_H

#include "cli/run_job.h"
#include "mpi/inputs.h"

/* Reads the banks and the catalogue, and prints their warnings. `hooks` may be NULL. */
fewcast_status fewcast_job_read_inputs(fewcast_inputs *inputs, const fewcast_run_hooks *hooks,
                                       fewcast_error *err);

#endif
