/* fewcast study: one of the paper's other experiments, run as a sweep. */
#include "cli/command.h"
#include "cli/run_job.h"
#include "mpi/session.h"
#include "study/studies.h"

static fewcast_status choose_study(const char *name, fewcast_job *job, fewcast_error *err) {
    const fewcast_paper_study *study = fewcast_paper_study_find(name);
    if (!study)
        return fewcast_fail(err, FEWCAST_BAD_INPUT,
                            "unknown study '%s'; expected kl, bias or bound", name);
    if (job->sampler == FEWCAST_SAMPLER_META_DATASET)
        return fewcast_fail(err, FEWCAST_BAD_INPUT,
                            "a study follows its measures against the shots, which the "
                            "meta-dataset sampler draws at random; choose another --sampler");
    job->study = &study->study;
    fewcast_status status = FEWCAST_OK;
    if (job->catalogue) return status;
    if (job->ways.count == 0) status = fewcast_parse_list(study->default_ways, &job->ways, err);
    if (status == FEWCAST_OK && job->shots.count == 0)
        status = fewcast_parse_list(study->default_shots, &job->shots, err);
    return status;
}

fewcast_status fewcast_command_study(fewcast_options *options, fewcast_error *err) {
    fewcast_status status =
        fewcast_mpi_agree(choose_study(options->operands[0], &options->job, err), err);
    return status == FEWCAST_OK ? fewcast_run_job(options, NULL, err) : status;
}
