/* fewcast calibrate: a sweep of the calibration bank, then a fit to its result. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/command.h"
#include "cli/console.h"
#include "cli/run_job.h"
#include "estimate/calibrated.h"
#include "io/atomic_file.h"
#include "io/calibration_file.h"
#include "mpi/session.h"
#include "report/draw/table.h"
#include "result/calibration_fit.h"
#include "sweep/calibration_sweep.h"

typedef struct calibrating {
    const fewcast_options *options;
    fewcast_calibration_sweep sweep;
    fewcast_text sweep_path;
} calibrating;

/* val.cal.nc has its sweep in val.cal.sweep.nc. */
static fewcast_status name_sweep(const char *output, fewcast_text *path, fewcast_error *err) {
    size_t length = strlen(output);
    if (length > 3 && strcmp(output + length - 3, ".nc") == 0) length -= 3;
    fewcast_text_append(path, output, length);
    fewcast_text_printf(path, ".sweep.nc");
    return path->failed ? fewcast_out_of_memory(err) : FEWCAST_OK;
}

/* A calibration is replaced only along with its own sweep, which the run checks against the job. */
static fewcast_status check_replaceable(const char *output, const char *sweep_path,
                                        fewcast_error *err) {
    fewcast_calibration *earlier = NULL;
    fewcast_status status = fewcast_calibration_read(output, &earlier, err);
    fewcast_calibration_free(earlier);
    if (status == FEWCAST_BAD_INPUT || (status == FEWCAST_OK && access(sweep_path, F_OK) != 0))
        return fewcast_fail(err, FEWCAST_BAD_INPUT,
                            "%s exists and is not known to come from this job; give --force to "
                            "replace it",
                            output);
    return status;
}

static fewcast_status check_output(const calibrating *run, fewcast_error *err) {
    const fewcast_options *options = run->options;
    if (options->dry_run) return FEWCAST_OK;
    fewcast_atomic_file probe = {0};
    fewcast_status status = fewcast_atomic_begin(options->output, false, &probe, err);
    fewcast_atomic_clear(&probe);
    if (status != FEWCAST_OK || options->force || access(options->output, F_OK) != 0) return status;
    return check_replaceable(options->output, run->sweep_path.data, err);
}

static fewcast_status begin(size_t bank, fewcast_loaded *loaded, void *context,
                            fewcast_error *err) {
    (void)bank;
    const calibrating *run = context;
    return fewcast_calibration_begin(&run->sweep, &run->options->job, loaded->pool,
                                     &loaded->preprocess, &loaded->calibration, err);
}

static fewcast_status print_summary(const fewcast_calibration *calibration, fewcast_error *err) {
    const double *means = NULL;
    fewcast_status status = fewcast_calibration_get(calibration, FEWCAST_MEAN_ACCURACY,
                                                    FEWCAST_PER_CELL, 1, &means, err);
    if (status != FEWCAST_OK) return status;
    fewcast_table table = {.columns = 1 + calibration->ways.count, .label_columns = 1};
    fewcast_table_cell(&table, "shots");
    for (size_t w = 0; w < calibration->ways.count; w++)
        fewcast_table_cell(&table, "%u ways", calibration->ways.values[w]);
    for (size_t s = 0; s < calibration->shots.count; s++) {
        fewcast_table_cell(&table, "%u", calibration->shots.values[s]);
        for (size_t w = 0; w < calibration->ways.count; w++)
            fewcast_table_cell(&table, "%.1f", 100 * means[w * calibration->shots.count + s]);
    }
    fewcast_text text = {0};
    fewcast_text_printf(&text, "Mean accuracy on the calibration bank, in per cent\n");
    fewcast_table_terminal(&table, &text);
    if (text.failed)
        status = fewcast_out_of_memory(err);
    else
        (void)fputs(text.data, stdout);
    fewcast_text_free(&text);
    fewcast_table_free(&table);
    return status;
}

static void warn_of_few_episodes(uint64_t episodes) {
    enum { ENOUGH = 30 };
    if (episodes >= ENOUGH) return;
    fewcast_warnings warnings = {0};
    fewcast_warn(&warnings,
                 "a calibration on fewer than %d episodes is noisy, and its intervals can be far "
                 "too narrow; this one has %llu",
                 ENOUGH, (unsigned long long)episodes);
    fewcast_print_warnings(&warnings);
}

static fewcast_status finish(const char *path, const fewcast_plan *plan, fewcast_loaded *loaded,
                             void *context, fewcast_error *err) {
    const calibrating *run = context;
    fewcast_calibration_origin origin = {.bank = plan->job->banks[0].path,
                                         .bank_hash = loaded->pool->hash,
                                         .episodes = plan->total_episodes,
                                         .seed = plan->job->seed};
    fewcast_status status =
        fewcast_calibration_fit(path, &run->sweep.served, loaded->calibration, err);
    if (status == FEWCAST_OK)
        status = fewcast_calibration_write(loaded->calibration, &origin, run->options->output, err);
    if (status != FEWCAST_OK) return status;
    warn_of_few_episodes(plan->total_episodes);
    return print_summary(loaded->calibration, err);
}

fewcast_status fewcast_command_calibrate(fewcast_options *options, fewcast_error *err) {
    calibrating run = {.options = options};
    fewcast_status status = fewcast_calibration_sweep_init(&run.sweep, &options->job, err);
    if (status == FEWCAST_OK) status = name_sweep(options->output, &run.sweep_path, err);
    if (status == FEWCAST_OK && fewcast_mpi_rank() == 0) status = check_output(&run, err);
    status = fewcast_mpi_agree(status, err);
    if (status == FEWCAST_OK) {
        fewcast_options sweep = *options;
        sweep.output = run.sweep_path.data;
        status = fewcast_run_job(&sweep, &(fewcast_run_hooks){begin, finish, &run}, err);
    }
    options->job.study = NULL;
    fewcast_calibration_sweep_clear(&run.sweep);
    fewcast_text_free(&run.sweep_path);
    return status;
}
