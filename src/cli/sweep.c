/* fewcast sweep */
#include "cli/command.h"
#include "cli/run_job.h"

fewcast_status fewcast_command_sweep(fewcast_options *options, fewcast_error *err) {
    return fewcast_run_job(options, NULL, err);
}
