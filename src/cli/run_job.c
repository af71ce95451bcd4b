#include "cli/run_job.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/memory.h"
#include "cli/amounts.h"
#include "cli/console.h"
#include "cli/job_files.h"
#include "cli/job_text.h"
#include "cli/progress.h"
#include "cli/sizing.h"
#include "mpi/dispatch.h"
#include "mpi/session.h"
#include "mpi/signals.h"
#include "report/mape_table.h"
#include "result/fingerprint.h"
#include "result/result_file.h"
#include "result/result_writer.h"

typedef struct run {
    const fewcast_options *options;
    const fewcast_run_hooks *hooks;
    bool root;
    double started;
    fewcast_warnings warnings;
    fewcast_inputs inputs;
    fewcast_plan *plan;

    /* Rank 0's. */
    char **preprocess;
    fewcast_text job, fingerprint;
    fewcast_checkpoint checkpoint;
    fewcast_progress progress;
    fewcast_dispatch dispatch;
    bool out_of_time;
} run;

static fewcast_status claim_output(run *r, fewcast_error *err) {
    const fewcast_options *options = r->options;
    if (!options->output) return FEWCAST_OK;
    if (options->dry_run) {
        fewcast_atomic_file trial;
        fewcast_status status = fewcast_atomic_begin(options->output, false, &trial, err);
        fewcast_atomic_clear(&trial);
        return status;
    }
    uint32_t ranks = (uint32_t)fewcast_mpi_size();
    fewcast_status status =
        fewcast_checkpoint_open(&r->checkpoint, options->output, ranks, &r->warnings, err);
    const char *tasks = getenv("SLURM_STEP_NUM_TASKS");
    if (status == FEWCAST_BAD_INPUT && ranks == 1 && tasks && strcmp(tasks, "1") != 0)
        fewcast_warn(&r->warnings, "srun's %s tasks are separate runs; --mpi=pmix joins them",
                     tasks);
    return status;
}

static fewcast_status describe_job(run *r, fewcast_error *err) {
    size_t banks = r->options->job.bank_count;
    r->preprocess = fewcast_alloc(banks, sizeof *r->preprocess);
    if (!r->preprocess) return fewcast_out_of_memory(err);
    for (size_t b = 0; b < banks; b++) {
        fewcast_text steps = {0};
        const fewcast_preprocess *preprocess = &r->inputs.banks[b].preprocess;
        if (preprocess->count)
            fewcast_preprocess_format(preprocess, &steps);
        else
            fewcast_text_printf(&steps, "none");
        r->preprocess[b] = steps.data;
        if (steps.failed) return fewcast_out_of_memory(err);
    }
    fewcast_job_text(r->plan, &r->job);
    fewcast_fingerprint(r->plan, (const char *const *)r->preprocess, &r->fingerprint);
    return r->job.failed || r->fingerprint.failed ? fewcast_out_of_memory(err) : FEWCAST_OK;
}

/* Rank 0 does everything that can refuse the job, before the other ranks are given anything. */
static fewcast_status prepare(run *r, fewcast_error *err) {
    fewcast_status status = claim_output(r, err);
    if (status == FEWCAST_OK) status = fewcast_job_read_inputs(&r->inputs, r->hooks, err);
    if (status == FEWCAST_OK) status = fewcast_inputs_plan(&r->inputs, &r->warnings, &r->plan, err);
    if (status != FEWCAST_OK || r->options->dry_run) return status;
    status = describe_job(r, err);
    if (status == FEWCAST_OK)
        status = fewcast_checkpoint_resume(&r->checkpoint, r->plan, r->fingerprint.data,
                                           r->options->force, &r->warnings, err);
    if (status == FEWCAST_OK && !r->checkpoint.finished)
        fewcast_warn_of_disk(&r->checkpoint, &r->warnings);
    return status;
}

static fewcast_status distribute(run *r, fewcast_error *err) {
    fewcast_status status = fewcast_inputs_spread(&r->inputs, &r->warnings, err);
    if (status == FEWCAST_OK && !r->root)
        status = fewcast_inputs_plan(&r->inputs, NULL, &r->plan, err);
    status = fewcast_mpi_agree(status, err);
    if (status == FEWCAST_OK) fewcast_inputs_share_gram(&r->inputs, r->plan, &r->warnings);
    fewcast_print_warnings(&r->warnings);
    return status;
}

static bool should_stop(void *context) {
    run *r = context;
    fewcast_progress_update(&r->progress);
    double limit = r->options->time_limit;
    if (r->root && limit > 0 && fewcast_seconds() - r->started >= limit) r->out_of_time = true;
    return r->out_of_time || fewcast_signal_caught();
}

static fewcast_status compute(run *r, fewcast_error *err) {
    fewcast_status status = fewcast_mpi_size() > 1 ? distribute(r, err) : FEWCAST_OK;
    if (status != FEWCAST_OK) return status;
    r->dispatch =
        (fewcast_dispatch){.plan = r->plan,
                           .checkpoint = &r->checkpoint,
                           .poll = should_stop,
                           .context = r,
                           .root_computes = fewcast_mpi_size() <= FEWCAST_MOST_RANKS_TO_COMPUTE};
    status = fewcast_worker_create(r->plan, r->inputs.gram_memory, &r->dispatch.worker, err);
    status = fewcast_mpi_agree(status, err);
    if (status == FEWCAST_OK) {
        if (r->root && !r->options->quiet) fewcast_progress_start(&r->progress, &r->checkpoint);
        status = fewcast_dispatch_run(&r->dispatch, err);
        fewcast_progress_end(&r->progress);
    }
    fewcast_worker_free(r->dispatch.worker);
    return status;
}

static fewcast_status report_stop(const run *r, fewcast_error *err) {
    fewcast_status status = fewcast_journal_sync(r->checkpoint.journal, true, err);
    if (status != FEWCAST_OK) return status;
    const char *signal = fewcast_signal_caught();
    const char *cause = r->out_of_time ? "the time limit" : signal ? signal : "a signal";
    return fewcast_fail(err, FEWCAST_STOPPED,
                        "stopped by %s with %s of %s tasks saved; the same command resumes", cause,
                        fewcast_amount_count(r->checkpoint.tasks_done).text,
                        fewcast_amount_count(r->plan->task_count).text);
}

static fewcast_status write_result(const run *r, fewcast_error *err) {
    fewcast_provenance provenance = {.job = r->job.data,
                                     .fingerprint = r->fingerprint.data,
                                     .preprocess = (const char *const *)r->preprocess,
                                     .gathered_blocks = r->dispatch.gathered_blocks,
                                     .gather_seconds = r->dispatch.gather_seconds};
    fewcast_status status = fewcast_result_write(&r->checkpoint, &provenance, err);
    if (status == FEWCAST_OK && !r->options->quiet)
        fewcast_print_note("wrote %s in %s", r->options->output,
                           fewcast_amount_time(fewcast_seconds() - r->started).text);
    return status;
}

/* Rank 0 turns the work's status into the run's, and lets go of the output. */
static fewcast_status settle(run *r, fewcast_status status, fewcast_error *err) {
    const fewcast_checkpoint *checkpoint = &r->checkpoint;
    if (status == FEWCAST_STOPPED && checkpoint->blocks_done < r->plan->block_count) {
        status = report_stop(r, err);
    } else if (status == FEWCAST_OK && checkpoint->finished) {
        if (!r->options->quiet)
            fewcast_print_note("%s is already complete; --force computes it again",
                               r->options->output);
    } else if (status == FEWCAST_OK || status == FEWCAST_STOPPED) {
        status = write_result(r, err);
    }
    if (status != FEWCAST_OK && status != FEWCAST_STOPPED && checkpoint->blocks_done > 0 && err)
        fewcast_error_set(err, "%s; the journal keeps %s of %s tasks for the next run",
                          err->message, fewcast_amount_count(checkpoint->tasks_done).text,
                          fewcast_amount_count(r->plan->task_count).text);
    fewcast_checkpoint_close(&r->checkpoint, status);
    return status;
}

fewcast_status fewcast_print_mape_table(const char *path, fewcast_error *err) {
    fewcast_text table = {0};
    fewcast_status status = fewcast_mape_table(path, &table, err);
    if (status == FEWCAST_OK && table.failed) status = fewcast_out_of_memory(err);
    if (status == FEWCAST_OK && table.data) (void)fputs(table.data, stdout);
    fewcast_text_free(&table);
    return status;
}

static fewcast_status present(run *r, fewcast_error *err) {
    const char *path = r->options->output;
    if (r->hooks && r->hooks->finish)
        return r->hooks->finish(path, r->plan, r->inputs.banks, r->hooks->context, err);
    return r->plan->episodes > 0 ? fewcast_print_mape_table(path, err) : FEWCAST_OK;
}

static fewcast_status execute(run *r, fewcast_error *err) {
    bool finished = r->checkpoint.finished;
    if (fewcast_mpi_size() > 1) fewcast_broadcast(&finished, sizeof finished);
    fewcast_status status = finished ? FEWCAST_OK : compute(r, err);
    if (r->root) status = settle(r, status, err);
    if (r->root && status == FEWCAST_OK) status = present(r, err);
    return fewcast_mpi_agree(r->root ? status : FEWCAST_OK, err);
}

fewcast_status fewcast_run_job(const fewcast_options *options, const fewcast_run_hooks *hooks,
                               fewcast_error *err) {
    run r = {.options = options,
             .hooks = hooks,
             .root = fewcast_mpi_rank() == 0,
             .started = fewcast_seconds()};
    fewcast_result_files_prepare();
    fewcast_status status = fewcast_inputs_init(&r.inputs, &options->job, err);
    if (status == FEWCAST_OK && r.root) status = prepare(&r, err);
    fewcast_print_warnings(&r.warnings);
    status = fewcast_mpi_agree(status, err);
    if (status == FEWCAST_OK && options->dry_run && r.root) fewcast_print_sizing(r.plan);
    if (status == FEWCAST_OK && !options->dry_run) status = execute(&r, err);

    fewcast_checkpoint_close(&r.checkpoint, status);
    fewcast_free_strings(r.preprocess, options->job.bank_count);
    fewcast_text_free(&r.job);
    fewcast_text_free(&r.fingerprint);
    fewcast_plan_free(r.plan);
    fewcast_inputs_clear(&r.inputs);
    return status;
}
