/* The files that a job reads. */
#ifndef FEWCAST_CLI_JOB_FILES_H
#define FEWCAST_CLI_JOB_FILES_H

#include "cli/run_job.h"
#include "cluster/inputs.h"

/* Bad input when options->output is one of them, whatever --force says. */
fewcast_status fewcast_job_spares_inputs(const fewcast_options *options, fewcast_error *err);

/* Reads the banks and the catalogue, and prints their warnings. `hooks` may be NULL. */
fewcast_status fewcast_job_read_inputs(fewcast_inputs *inputs, const fewcast_run_hooks *hooks,
                                       fewcast_error *err);

#endif
