#include "cli/job_files.h"

#include "cli/console.h"
#include "io/read.h"

fewcast_status fewcast_job_read_inputs(fewcast_inputs *inputs, const fewcast_run_hooks *hooks,
                                       fewcast_error *err) {
    const fewcast_job *job = inputs->job;
    fewcast_warnings warnings = {0};
    fewcast_status status = FEWCAST_OK;
    if (job->catalogue) status = fewcast_read_catalogue(job->catalogue, &inputs->catalogue, err);
    for (size_t b = 0; b < job->bank_count && status == FEWCAST_OK; b++) {
        status = fewcast_load(&job->banks[b], &warnings, &inputs->banks[b], err);
        if (status == FEWCAST_OK && hooks && hooks->loaded)
            status = hooks->loaded(b, &inputs->banks[b], hooks->context, err);
        fewcast_print_warnings(&warnings);
    }
    return status;
}
