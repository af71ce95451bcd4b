/* Runs a job to its result file, alone or as one of a launcher's ranks. */
#ifndef FEWCAST_CLI_RUN_JOB_H
#define FEWCAST_CLI_RUN_JOB_H

#include "cli/options.h"
#include "io/load.h"
#include "sweep/plan.h"

/* Both run on rank 0 alone, and either may be NULL. */
typedef struct fewcast_run_hooks {
    /* Runs when a bank is loaded, before it is planned and sent to the other ranks. It may set
     * loaded->calibration, which the run then frees. */
    fewcast_status (*loaded)(size_t bank, fewcast_loaded *loaded, void *context,
                             fewcast_error *err);
    /* Runs instead of printing the MAPE table, once the result at `path` is whole: not for a dry
     * run or a stopped one. `loaded` has an entry a bank. */
    fewcast_status (*finish)(const char *path, const fewcast_plan *plan, fewcast_loaded *loaded,
                             void *context, fewcast_error *err);
    void *context;
} fewcast_run_hooks;

/* Collective, with one status for all. Runs options->job to options->output, resuming or extending
 * what is there; obeys force, quiet, dry_run and time_limit. Prints progress and warnings, and
 * starts MPI if it needs it. `hooks` may be NULL. */
fewcast_status fewcast_run_job(const fewcast_options *options, const fewcast_run_hooks *hooks,
                               fewcast_error *err);

/* Prints the table that a sweep ends with on standard output. */
fewcast_status fewcast_print_mape_table(const char *path, fewcast_error *err);

#endif
