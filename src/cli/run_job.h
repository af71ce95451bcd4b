/* Runs a job to its result file, alone or as one of a launcher's ranks. */
#ifndef FEWCAST_CLI_RUN_JOB_H
#define FEWCAST_CLI_RUN_JOB_H

#include "sweep/plan.h"

/* Runs on rank 0 alone, once the result at `path` is whole; not for a dry run or a stopped one.
 * preprocess[b] is the fitted preprocessing of the plan's bank b. */
typedef fewcast_status fewcast_finish_fn(const char *path, const fewcast_plan *plan,
                                         const fewcast_preprocess *const *preprocess, void *context,
                                         fewcast_error *err);

typedef struct fewcast_run_settings {
    const char *output;
    bool force, quiet, dry_run;
    double time_limit;         /* seconds; 0 is none */
    fewcast_finish_fn *finish; /* may be NULL */
    void *finish_context;
} fewcast_run_settings;

/* Every rank calls this, once a process: it starts and ends MPI. Resumes or extends what is at the
 * output. Prints progress, warnings and the error, from rank 0, and returns the exit status. */
int fewcast_run_job(const fewcast_job *job, const fewcast_run_settings *settings);

#endif
