/* Shows the library's own evidence, true accuracy, rivals and calibration to the fitting scripts,
 * through ctypes. library.py repeats the layouts of these structs. */
#include <stdlib.h>
#include <string.h>

#include "classify/evaluate.h"
#include "classify/names.h"
#include "estimate/davies_bouldin.h"
#include "estimate/estimator.h"
#include "estimate/fewcast/chance.h"
#include "estimate/fewcast/compare.h"
#include "estimate/fewcast/imbalance.h"
#include "estimate/fewcast/regression.h"
#include "kernels/linalg.h"

#define EXPORTED __attribute__((visibility("default")))

enum { RIVALS = 4 };

typedef struct {
    float values[FEWCAST_MOST_TASK_INPUTS], measures[FEWCAST_REGRESSORS], rivals[RIVALS];
    float davies_bouldin, chance_p_value, copies, imbalance;
} task_row;

typedef struct {
    float inputs[FEWCAST_SUSPECT_INPUTS], task, pool_row;
} suspect_row;

typedef struct {
    /* A bank: rows less their centre, in units of 1 / scale. */
    float *values;
    double *centre;
    const float *lengths;
    size_t rows, dimensions;
    double scale;
    /* An episode, as in fewcast_episode. */
    size_t ways, steps, seed;
    uint32_t *shots, *support, *support_start, *queries, *query_start;
    const char *classifiers; /* nearest class mean first */
    const char *rivals;      /* of nearest class mean; the others have `loo` alone */
    /* Outputs, by classifier and then by step. What is missing is left as it was. */
    double *correct;
    task_row *tasks;
    fewcast_class_inputs *classes;
    double *margins; /* as many for each task as the episode has support rows */
    suspect_row *suspects;
    size_t suspect_count;
} probe_request;

EXPORTED const size_t probe_sizes[] = {
    FEWCAST_CLASS_INPUTS,      FEWCAST_MOST_CLASS_INPUTS, FEWCAST_TASK_INPUTS,
    FEWCAST_MOST_TASK_INPUTS,  FEWCAST_REGRESSORS,        FEWCAST_MEANS_LAYER,
    FEWCAST_SCORES_LAYER,      FEWCAST_NARROW_LAYER,      FEWCAST_FITTED_WAYS,
    FEWCAST_SUSPECT_INPUTS,    FEWCAST_PAIRED_INPUTS,     FEWCAST_TASK_INVERSE_SHOTS,
    FEWCAST_TASK_INVERSE_WAYS,
};
EXPORTED const double probe_levels[] = {FEWCAST_CHANCE_LEVEL, FEWCAST_SUSPECT_PROBABILITY,
                                        FEWCAST_DISTINCT_PROBABILITY, FEWCAST_IMBALANCE_WARNING};

EXPORTED int probe_episode(probe_request *request, fewcast_error *err);
/* fewcast_describe_pair without priors. */
EXPORTED bool probe_pair(const double *a, const double *b, const uint32_t *shots, size_t ways,
                         float *inputs);
/* For each of `count` rows of accuracy, widths below and above, ways, count of shots, p-value of
 * chance, query noise and a target: the interval's ends and the probability of the target. */
EXPORTED void probe_intervals(const double (*rows)[8], size_t count, double (*out)[3]);
/* Fits one cell to `known`, whose measures are FEWCAST_MEASURES x count, and predicts the tasks of
 * `asked`, which are count x FEWCAST_MEASURES. `widths` come as those of `fewcast`. */
EXPORTED int probe_calibrate(const float *truth, const float *known, size_t known_count,
                             const fewcast_cell_origin *origin, const float *asked,
                             size_t asked_count, double *accuracies, fewcast_half_widths *widths);

static void list_suspects(const fewcast_evidence *evidence, size_t index, probe_request *request) {
    const fewcast_support *support = evidence->margins.support;
    for (size_t c = 0; c < support->ways; c++)
        for (size_t i = support->first[c]; i < support->first[c + 1]; i++) {
            suspect_row *row = &request->suspects[request->suspect_count];
            fewcast_suspect suspect;
            if (!fewcast_describe_suspect(evidence, c, i, &suspect, row->inputs)) continue;
            row->task = (float)index;
            row->pool_row = (float)suspect.pool_row;
            request->suspect_count++;
        }
}

static fewcast_status describe_evidence(fewcast_task *whole, size_t index, probe_request *request,
                                        fewcast_error *err) {
    task_row *row = &request->tasks[index];
    fewcast_copies copies;
    fewcast_task *task = NULL;
    const fewcast_support *support = NULL;
    fewcast_status status = fewcast_drop_copies(whole, &copies, &task, err);
    if (status == FEWCAST_OK) status = fewcast_task_support(task, &support, err);
    if (status != FEWCAST_OK) return status;
    row->copies = (float)copies.count;
    /* The script adds the estimate of its own weights to the measures. */
    fewcast_regression_measure(support, NAN, row->measures);
    if (support->most_shots == 1) return FEWCAST_OK;

    fewcast_evidence evidence;
    fewcast_score_evidence own, *scores = task->classifier->is_nearest_mean ? NULL : &own;
    fewcast_inputs inputs;
    status = fewcast_evidence_gather(support, task->arena, &evidence, err);
    if (status == FEWCAST_OK && scores)
        status = fewcast_score_evidence_gather(task, &evidence, scores, err);
    if (status != FEWCAST_OK) return status;
    if (!fewcast_inputs_of_means(&evidence, task->arena, &inputs))
        return fewcast_out_of_memory(err);
    if (scores) fewcast_inputs_add_scores(&evidence, scores, &inputs);
    if (!scores) list_suspects(&evidence, index, request);
    memcpy(row->values, inputs.values, inputs.task_count * sizeof(float));
    for (size_t c = 0; c < inputs.ways; c++)
        memcpy(request->classes + index * inputs.ways + c, inputs.classes + c,
               offsetof(fewcast_class_inputs, values) + inputs.class_count * sizeof(float));
    double *margins = request->margins + index * request->support_start[inputs.ways], p_value = 1;
    for (size_t i = 0, kept = 0; i < whole->support->rows; i++)
        if (task == whole || copies.original[i] == i)
            margins[i] = (scores ? scores->worst : evidence.worst)[kept++];
    status = fewcast_test_against_chance(support, fewcast_best_held_out(&evidence, scores),
                                         task->arena, &p_value, err);
    row->chance_p_value = (float)p_value;
    return status;
}

static fewcast_status describe_rivals(fewcast_task *task, const fewcast_estimators *rivals,
                                      task_row *row, fewcast_error *err) {
    fewcast_estimate estimates[RIVALS];
    fewcast_estimators run = {rivals->items, task->classifier->is_nearest_mean ? rivals->count : 1};
    double index = NAN, loss = NAN;
    fewcast_status status = fewcast_estimators_run(&run, task, estimates, err);
    for (size_t r = 0; status == FEWCAST_OK && r < run.count; r++)
        row->rivals[r] = (float)estimates[r].accuracy;
    if (status == FEWCAST_OK && task->classifier->is_nearest_mean)
        status = fewcast_davies_bouldin(task, &index, err);
    if (status == FEWCAST_OK && strcmp(task->classifier->name, "logistic") == 0)
        status = fewcast_imbalance_loss(task, &loss, err);
    row->davies_bouldin = (float)index;
    row->imbalance = (float)loss;
    return status;
}

static fewcast_status describe_steps(probe_request *request, const fewcast_count_request *counted,
                                     const fewcast_classifiers *classifiers,
                                     const fewcast_estimators *rivals, fewcast_arena *arena,
                                     fewcast_error *err) {
    const fewcast_episode *episode = counted->episode;
    const fewcast_support_set set = fewcast_support_set_of(counted->pool, episode);
    uint32_t *queries = fewcast_arena_take(arena, set.ways, sizeof *queries);
    if (!queries) return fewcast_out_of_memory(err);
    for (size_t c = 0; c < set.ways; c++)
        queries[c] = episode->query_start[c + 1] - episode->query_start[c];
    fewcast_nested_support nested;
    fewcast_status status =
        fewcast_nested_support_init(&nested, &set, counted->support_gram, arena, err);
    fewcast_integrator integrator = {0};
    fewcast_integrator_begin(&integrator, &episode->stream, set.ways, 2000);
    for (size_t step = 0; step < set.steps && status == FEWCAST_OK; step++) {
        fewcast_arena_mark mark = fewcast_arena_here(arena);
        const fewcast_support *support = NULL;
        for (size_t i = 0; i < classifiers->count && status == FEWCAST_OK; i++) {
            size_t index = i * set.steps + step;
            fewcast_task task = {.set = &set,
                                 .step = step,
                                 .classifier = &classifiers->items[i],
                                 .query_counts = queries,
                                 .nested = &nested,
                                 .integrator = &integrator,
                                 .arena = arena,
                                 .support = support};
            status = describe_evidence(&task, index, request, err);
            if (status == FEWCAST_OK)
                status = describe_rivals(&task, rivals, &request->tasks[index], err);
            support = task.support;
        }
        fewcast_arena_rewind(arena, mark);
    }
    fewcast_integrator_free(&integrator);
    return status;
}

static fewcast_status run_episode(probe_request *request, const fewcast_classifiers *classifiers,
                                  const fewcast_estimators *rivals, fewcast_arena *arena,
                                  fewcast_error *err) {
    fewcast_pool pool = {.rows = request->rows,
                         .dimensions = request->dimensions,
                         .values = request->values,
                         .centre = request->centre,
                         .scale = request->scale};
    fewcast_episode episode = {.ways = request->ways,
                               .steps = request->steps,
                               .shots = request->shots,
                               .support = request->support,
                               .support_start = request->support_start,
                               .queries = request->queries,
                               .query_start = request->query_start,
                               .stream = fewcast_stream_of_seed(request->seed)};
    size_t rows = episode.support_start[episode.ways];
    fewcast_count_request counted = {.pool = &pool,
                                     .episode = &episode,
                                     .steps = episode.steps,
                                     .end_class = episode.ways,
                                     .support_gram =
                                         fewcast_arena_take(arena, rows * rows, sizeof(float)),
                                     .lengths = request->lengths};
    uint32_t *unconverged =
        fewcast_arena_take_zeroed(arena, classifiers->count * episode.steps, sizeof *unconverged);
    if (!counted.support_gram || !unconverged) return fewcast_out_of_memory(err);
    fewcast_status status =
        fewcast_count_correct_each(classifiers->items, classifiers->count, &counted,
                                   request->correct, unconverged, arena, err);
    if (status != FEWCAST_OK) return status;
    return describe_steps(request, &counted, classifiers, rivals, arena, err);
}

int probe_episode(probe_request *request, fewcast_error *err) {
    /* Kept between episodes, whose memory would else be mapped afresh each time. */
    static fewcast_arena arena;
    fewcast_arena_mark mark = fewcast_arena_here(&arena);
    fewcast_classifiers classifiers = {0};
    fewcast_estimators rivals = {0};
    fewcast_blas_use_one_thread();
    fewcast_status status = fewcast_classifiers_parse(request->classifiers, &classifiers, err);
    if (status == FEWCAST_OK) status = fewcast_estimators_parse(request->rivals, &rivals, err);
    if (status == FEWCAST_OK && rivals.count > RIVALS)
        status = fewcast_fail(err, FEWCAST_BAD_INPUT, "there are more than %d rivals", RIVALS);
    if (status == FEWCAST_OK) status = run_episode(request, &classifiers, &rivals, &arena, err);
    free(classifiers.items);
    free(rivals.items);
    fewcast_arena_rewind(&arena, mark);
    return (int)status;
}

bool probe_pair(const double *a, const double *b, const uint32_t *shots, size_t ways,
                float *inputs) {
    return fewcast_describe_pair(a, b, shots, ways, NULL, inputs);
}

void probe_intervals(const double (*rows)[8], size_t count, double (*out)[3]) {
    enum { ACCURACY, BELOW, ABOVE, WAYS, SHOTS, P_VALUE, NOISE, TARGET };
    for (size_t i = 0; i < count; i++) {
        const double *row = rows[i];
        fewcast_curve now = {.accuracy = row[ACCURACY],
                             .widths = {row[BELOW], row[ABOVE]},
                             .near_chance = row[P_VALUE] > FEWCAST_CHANCE_LEVEL};
        now.limit = now.near_chance ? fewcast_chance_limit((size_t)row[WAYS], row[NOISE])
                                    : fewcast_count_limit(row[SHOTS]);
        fewcast_estimate estimate = fewcast_with_interval(
            now.accuracy, fewcast_widened_to(now.widths, now.accuracy, now.limit), row[NOISE]);
        out[i][0] = estimate.low;
        out[i][1] = estimate.high;
        out[i][2] = fewcast_curve_probability(&now, 0, row[TARGET]);
    }
}

int probe_calibrate(const float *truth, const float *known, size_t known_count,
                    const fewcast_cell_origin *origin, const float *asked, size_t asked_count,
                    double *accuracies, fewcast_half_widths *widths) {
    fewcast_error err;
    fewcast_regression fit;
    fewcast_status status =
        fewcast_regression_fit_cell(truth, known, known_count, known_count, *origin, &fit, &err);
    for (size_t i = 0; status == FEWCAST_OK && i < asked_count; i++)
        accuracies[i] = fewcast_accuracy_at(
            fewcast_regression_predict(&fit, asked + i * FEWCAST_MEASURES, &widths[i]));
    return (int)status;
}
