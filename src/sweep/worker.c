#include "sweep/worker.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "classify/evaluate.h"
#include "classify/table.h"
#include "estimate/calibration.h"
#include "estimate/gaussian/gaussian.h"
#include "estimate/gaussian/lanes.h"
#include "sweep/record.h"

typedef struct {
    fewcast_gram gram; /* open when the plan keeps one */
    void *own_memory;
    float *lengths;
    const fewcast_calibration **calibrations; /* a classifier */
} bank_state;

struct fewcast_worker {
    const fewcast_plan *plan;
    void **shared_memory; /* a bank */
    bank_state *banks;
    const fewcast_classifier *classifiers;
    size_t classifier_count;
    fewcast_trial *trials;       /* a classifier */
    fewcast_estimate *estimates; /* classifiers x estimators */
    fewcast_arena arena;
    fewcast_integrator integrator;
};

/* One episode of a block, on its way to its record. */
typedef struct {
    fewcast_worker *worker;
    const fewcast_block *block;
    const fewcast_team *team;
    fewcast_poll_fn *poll;
    void *poll_context;
    const fewcast_plan_bank *bank;
    const bank_state *state;
    fewcast_episode episode;
    fewcast_support_set set;
    uint32_t *query_counts;
    float *support_gram; /* NULL unless the supports are nested */
    fewcast_nested_support nested;
    fewcast_lane_steps lanes;
    fewcast_study_episode whole;
    fewcast_support_set query_set;
    fewcast_task of_queries; /* for the estimators that need them */
    fewcast_row_list unlabelled;
    double *correct;       /* classifiers x steps x ways */
    uint32_t *unconverged; /* classifiers x steps */
    fewcast_word *record;  /* the block's */
    size_t index;          /* in the block */
} episode_run;

fewcast_status fewcast_worker_create(const fewcast_plan *plan, void *const *gram_memory,
                                     fewcast_worker **out, fewcast_error *err) {
    size_t banks = plan->job->bank_count;
    fewcast_worker *worker = *out = fewcast_alloc(1, sizeof *worker);
    if (!worker) return fewcast_out_of_memory(err);
    worker->plan = plan;
    worker->shared_memory = fewcast_alloc(banks, sizeof(void *));
    worker->banks = fewcast_alloc(banks, sizeof(bank_state));
    worker->classifiers = fewcast_job_classifiers(plan->job, &worker->classifier_count);
    worker->trials = fewcast_alloc(worker->classifier_count, sizeof(fewcast_trial));
    worker->estimates = fewcast_alloc(worker->classifier_count * plan->job->estimators.count,
                                      sizeof(fewcast_estimate));
    if (!worker->shared_memory || !worker->banks || !worker->trials || !worker->estimates) {
        fewcast_worker_free(worker);
        *out = NULL;
        return fewcast_out_of_memory(err);
    }
    if (gram_memory) memcpy(worker->shared_memory, gram_memory, banks * sizeof(void *));
    return FEWCAST_OK;
}

static void close_bank(bank_state *state) {
    fewcast_gram_close(&state->gram);
    free(state->own_memory);
    free(state->lengths);
    free(state->calibrations);
    *state = (bank_state){0};
}

void fewcast_worker_free(fewcast_worker *worker) {
    if (!worker) return;
    for (size_t b = 0; worker->banks && b < worker->plan->job->bank_count; b++)
        close_bank(&worker->banks[b]);
    fewcast_arena_free(&worker->arena);
    fewcast_integrator_free(&worker->integrator);
    free(worker->shared_memory);
    free(worker->banks);
    free(worker->trials);
    free(worker->estimates);
    free(worker);
}

static fewcast_status open_bank(fewcast_worker *worker, size_t index, fewcast_error *err) {
    bank_state *state = &worker->banks[index];
    if (state->lengths) return FEWCAST_OK;
    const fewcast_plan_bank *bank = &worker->plan->banks[index];
    const fewcast_pool *pool = bank->source.pool;
    void *memory = worker->shared_memory[index];
    if (bank->gram_bytes > 0 && !memory) {
        memory = state->own_memory = fewcast_alloc_aligned(bank->gram_bytes, 1);
        if (!memory)
            return fewcast_fail(err, FEWCAST_NO_MEMORY,
                                "out of memory for a Gram matrix of %.0f MB; --gram-memory 0 does "
                                "without it",
                                (double)bank->gram_bytes / 1e6);
        fewcast_gram_memory_init(pool, memory);
    }
    state->lengths = fewcast_alloc(pool->rows, sizeof(float));
    state->calibrations = fewcast_alloc(worker->classifier_count, sizeof(fewcast_calibration *));
    if (!state->lengths || !state->calibrations ||
        (bank->gram_bytes > 0 && !fewcast_gram_open(&state->gram, pool, memory))) {
        close_bank(state);
        return fewcast_out_of_memory(err);
    }
    fewcast_row_lengths(pool, state->lengths);
    for (size_t k = 0; k < worker->classifier_count; k++)
        state->calibrations[k] =
            fewcast_calibration_for(bank->source.calibration, &worker->classifiers[k]);
    return FEWCAST_OK;
}

static fewcast_status agree(const episode_run *run, fewcast_status status, fewcast_error *err) {
    return run->team ? run->team->agree(run->team->context, status, err) : status;
}

static bool keeps_record(const episode_run *run) {
    return !run->team || run->team->part == 0;
}

static fewcast_status measure_truth(episode_run *run, fewcast_error *err) {
    size_t ways = run->episode.ways;
    size_t part = run->team ? run->team->part : 0;
    size_t parts = run->team ? run->team->parts : 1;
    fewcast_count_request request = {
        .pool = run->bank->source.pool,
        .episode = &run->episode,
        .first_step = run->block->first_step,
        .steps = run->block->steps,
        .first_class = ways * part / parts,
        .end_class = ways * (part + 1) / parts,
        .gram = run->state->gram.memory ? &run->state->gram : NULL,
        .support_gram = run->support_gram,
        .lengths = run->state->lengths,
        .poll = run->poll,
        .poll_context = run->poll_context,
        .unlabelled = run->unlabelled,
    };
    fewcast_worker *worker = run->worker;
    size_t count = worker->classifier_count;
    if (request.gram) fewcast_gram_fill(request.gram, &run->episode);
    fewcast_status status = fewcast_count_correct_each(
        worker->classifiers, count, &request, run->correct, run->unconverged, &worker->arena, err);
    status = agree(run, status, err);
    /* Every part makes the same fits, so those that did not converge are not summed. */
    if (status == FEWCAST_OK && run->team)
        run->team->sum(run->team->context, run->correct, count * request.steps * ways);
    return status;
}

/* The rows are copied, because their places in the pool would tell their classes. */
static bool copy_unlabelled(episode_run *run) {
    size_t count = run->episode.unlabelled_count;
    fewcast_vectors vectors = run->set.vectors;
    size_t bytes = vectors.dimensions * sizeof(float);
    float *values = fewcast_arena_take(&run->worker->arena, count, bytes);
    uint32_t *rows = fewcast_arena_take(&run->worker->arena, count, sizeof *rows);
    if (!values || !rows) return false;
    for (uint32_t i = 0; i < count; i++) {
        memcpy(values + i * vectors.dimensions,
               fewcast_vector(&vectors, run->episode.unlabelled[i]), bytes);
        rows[i] = i;
    }
    vectors.values = values;
    run->unlabelled = (fewcast_row_list){vectors, rows, count};
    return true;
}

static fewcast_status begin_episode(episode_run *run, fewcast_error *err) {
    const fewcast_episode *episode = &run->episode;
    const fewcast_pool *pool = run->bank->source.pool;
    fewcast_arena *arena = &run->worker->arena;
    size_t ways = episode->ways;
    run->set = fewcast_support_set_of(pool, episode);
    run->whole = (fewcast_study_episode){pool, episode, NULL};
    size_t trials = run->worker->classifier_count * run->block->steps;
    run->correct = fewcast_arena_take_zeroed(arena, trials * ways, sizeof(double));
    run->unconverged = fewcast_arena_take_zeroed(arena, trials, sizeof(uint32_t));
    run->query_counts = fewcast_arena_take(arena, ways, sizeof(uint32_t));
    if (!run->correct || !run->unconverged || !run->query_counts ||
        (episode->unlabelled_count > 0 && !copy_unlabelled(run)))
        return fewcast_out_of_memory(err);
    for (size_t c = 0; c < ways; c++)
        run->query_counts[c] = episode->query_start[c + 1] - episode->query_start[c];

    size_t rows = episode->support_start[ways];
    if (run->team || !fewcast_nesting_pays(ways, rows, run->block->steps, pool->dimensions))
        return FEWCAST_OK;
    run->support_gram = fewcast_arena_take(arena, rows * rows, sizeof(float));
    return run->support_gram ? FEWCAST_OK : fewcast_out_of_memory(err);
}

/* Gives `of_queries` the queries as its shots, unless a class has none. */
static void prepare_query_task(episode_run *run) {
    const fewcast_episode *episode = &run->episode;
    for (size_t c = 0; c < episode->ways; c++)
        if (run->query_counts[c] == 0) return;
    run->query_set =
        (fewcast_support_set){run->set.vectors,  episode->ways,    1,
                              run->query_counts, episode->queries, episode->query_start};
    run->of_queries = (fewcast_task){.set = &run->query_set,
                                     .classifier = fewcast_default_classifier(),
                                     .integrator = &run->worker->integrator,
                                     .arena = &run->worker->arena};
}

static fewcast_status prepare_estimates(episode_run *run, fewcast_error *err) {
    fewcast_worker *worker = run->worker;
    const fewcast_job *job = worker->plan->job;
    fewcast_integrator_begin(&worker->integrator, &run->episode.stream, run->episode.ways,
                             job->draws);
    if (!keeps_record(run)) return FEWCAST_OK;
    prepare_query_task(run);
    fewcast_status status =
        run->support_gram ? fewcast_nested_support_init(&run->nested, &run->set, run->support_gram,
                                                        &worker->arena, err)
                          : FEWCAST_OK;
    if (status != FEWCAST_OK || !job->study || !job->study->prepare) return status;
    return job->study->prepare(run->bank->source.pool, &run->episode, &worker->arena,
                               &run->whole.shared, err);
}

static fewcast_status estimate(episode_run *run, fewcast_trial *trial, fewcast_error *err) {
    const fewcast_estimators *list = &run->worker->plan->job->estimators;
    fewcast_task *task = &trial->task;
    fewcast_status status = fewcast_estimators_run(list, task, trial->estimates, err);
    if (status != FEWCAST_OK || !run->of_queries.set) return status;
    /* The queries' statistics are large, so only the solved models outlive the call. */
    fewcast_arena_mark mark = fewcast_arena_here(task->arena);
    fewcast_task of_queries = run->of_queries;
    status = fewcast_estimators_run_on_queries(list, task, &of_queries, trial->estimates, err);
    run->of_queries.gaussians = of_queries.gaussians;
    fewcast_arena_rewind(task->arena, mark);
    return status;
}

static fewcast_status measure(const fewcast_study *study, const episode_run *run,
                              fewcast_trial *trial, fewcast_error *err) {
    trial->measures = fewcast_arena_take(trial->task.arena, study->measure_count, sizeof(float));
    if (!trial->measures) return fewcast_out_of_memory(err);
    for (size_t m = 0; m < study->measure_count; m++)
        trial->measures[m] = NAN;
    return study->measure(&trial->task, &run->whole, trial->measures, err);
}

/* The first trial has its task. Each later one takes over what holds for any classifier. */
static fewcast_status run_trials(episode_run *run, size_t step, fewcast_error *err) {
    fewcast_worker *worker = run->worker;
    const fewcast_job *job = worker->plan->job;
    for (size_t k = 0; k < worker->classifier_count; k++) {
        fewcast_trial *trial = &worker->trials[k];
        size_t place = k * run->block->steps + step;
        if (k > 0) trial->task = fewcast_task_for(&trial[-1].task, &worker->classifiers[k]);
        trial->task.calibration = run->state->calibrations[k];
        trial->correct = run->correct + place * run->set.ways;
        trial->unconverged = run->unconverged[place];
        trial->estimates = worker->estimates + k * job->estimators.count;
        fewcast_status status = estimate(run, trial, err);
        if (status == FEWCAST_OK && job->study) status = measure(job->study, run, trial, err);
        if (status != FEWCAST_OK) return status;
    }
    fewcast_computed computed = {.whole = &run->whole, .trials = worker->trials};
    return fewcast_record_task(worker->plan, run->block, run->index, computed, run->record, err);
}

static fewcast_status run_task(episode_run *run, size_t step, fewcast_error *err) {
    fewcast_worker *worker = run->worker;
    const fewcast_job *job = worker->plan->job;
    fewcast_task *task = &worker->trials->task;
    *task = (fewcast_task){
        .set = &run->set,
        .step = run->block->first_step + step,
        .classifier = worker->classifiers,
        .query_counts = run->query_counts,
        .nested = run->support_gram ? &run->nested : NULL,
        .mds = job->mds,
        .integrator = &worker->integrator,
        .arena = &worker->arena,
        .unlabelled = run->unlabelled,
        .unlabelled_are_queries = run->episode.unlabelled_are_queries,
        .poll = run->poll,
        .poll_context = run->poll_context,
    };
    fewcast_arena_mark mark = fewcast_arena_here(&worker->arena);
    fewcast_status status = FEWCAST_OK;
    fewcast_lanes_serve(&run->lanes, &job->estimators, run->block->first_step + run->block->steps,
                        task);
    if (run->team) {
        fewcast_gaussians_want(&job->estimators, task);
        status = run->team->solve(run->team->context, task, err);
    }
    if (status == FEWCAST_OK && keeps_record(run)) status = run_trials(run, step, err);
    fewcast_arena_rewind(&worker->arena, mark);
    return status;
}

static fewcast_status run_episode(episode_run *run, size_t index, void *block_record,
                                  fewcast_error *err) {
    const fewcast_plan *plan = run->worker->plan;
    const fewcast_block *block = run->block;
    run->record = block_record;
    run->index = index;
    fewcast_status status =
        fewcast_sampler_draw(&run->bank->sampler, plan->ways.values[block->ways_index],
                             block->first_episode + index, &run->worker->arena, &run->episode, err);
    if (status == FEWCAST_OK) status = begin_episode(run, err);
    if (status == FEWCAST_OK)
        status = fewcast_record_episode(plan, block, index,
                                        (fewcast_computed){.whole = &run->whole}, run->record, err);
    status = agree(run, status, err);
    if (status != FEWCAST_OK) return status;
    status = measure_truth(run, err);
    if (status == FEWCAST_OK) status = agree(run, prepare_estimates(run, err), err);
    for (size_t step = 0; step < block->steps && status == FEWCAST_OK; step++) {
        status = run_task(run, step, err);
        /* A block that has just finished is worth more than a prompt stop. */
        bool finished = step + 1 == block->steps && index + 1 == block->episodes;
        if (status == FEWCAST_OK && run->poll && run->poll(run->poll_context) && !finished)
            status = fewcast_fail(err, FEWCAST_STOPPED, "stopped");
        status = agree(run, status, err);
    }
    return status;
}

fewcast_status fewcast_worker_run(fewcast_worker *worker, const fewcast_block *block,
                                  const fewcast_team *team, fewcast_poll_fn *poll,
                                  void *poll_context, void *record, fewcast_error *err) {
    const episode_run fresh = {.worker = worker,
                               .block = block,
                               .team = team,
                               .poll = poll,
                               .poll_context = poll_context,
                               .bank = &worker->plan->banks[block->bank],
                               .state = &worker->banks[block->bank]};
    fewcast_status status = agree(&fresh, open_bank(worker, block->bank, err), err);
    for (size_t index = 0; index < block->episodes && status == FEWCAST_OK; index++) {
        episode_run run = fresh;
        status = run_episode(&run, index, record, err);
        fewcast_arena_rewind(&worker->arena, (fewcast_arena_mark){0});
    }
    return status;
}
