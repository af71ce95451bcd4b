#include "cli/job_files.h"

#include "cli/console.h"
#include "read/read.h"
#include "store/atomic_file.h"

static bool bank_reads(const fewcast_bank_spec *bank, const char *path) {
    for (size_t j = 0; j < bank->join_count; j++)
        if (fewcast_same_file(path, bank->joins[j])) return true;
    return fewcast_same_file(path, bank->path) || fewcast_same_file(path, bank->labels) ||
           fewcast_same_file(path, bank->base) || fewcast_same_file(path, bank->calibration);
}

fewcast_status fewcast_job_spares_inputs(const fewcast_options *options, fewcast_error *err) {
    const char *output = options->output;
    bool read = fewcast_same_file(output, options->job.catalogue);
    for (size_t i = 0; i < options->operand_count; i++)
        read = read || fewcast_same_file(output, options->operands[i]);
    for (size_t b = 0; b < options->job.bank_count; b++)
        read = read || bank_reads(&options->job.banks[b], output);
    if (!read) return FEWCAST_OK;
    return fewcast_fail(err, FEWCAST_BAD_INPUT, "%s is an input, so it cannot be the output",
                        output);
}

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
