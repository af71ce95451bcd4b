/* A planned job as a job file. */
#ifndef FEWCAST_CLI_JOB_TEXT_H
#define FEWCAST_CLI_JOB_TEXT_H

#include "sweep/plan.h"

/* With its defaults spelt out and its paths absolute, but without an output. The caller checks
 * out->failed. */
void fewcast_job_text(const fewcast_plan *plan, fewcast_text *out);

#endif
