/* Shows the library's own evidence, calibration and rivals to the fitting script, through ctypes.
 */
#include <stdlib.h>
#include <string.h>

#include "classify/table.h"
#include "estimate/davies_bouldin.h"
#include "estimate/estimator.h"
#include "estimate/fewcast/forecast.h"
#include "estimate/fewcast/regression.h"

#define EXPORTED __attribute__((visibility("default")))

enum { RIVALS = 4 };

/* library.py repeats these two layouts. */
typedef struct {
    float inputs[FEWCAST_TASK_INPUTS], measures[FEWCAST_REGRESSORS], rivals[RIVALS];
    float davies_bouldin;
} task_row;

typedef struct {
    float inputs[FEWCAST_CLASS_INPUTS], anchor, smoothed;
} class_row;

EXPORTED const size_t probe_sizes[] = {
    FEWCAST_CLASS_INPUTS, FEWCAST_TASK_INPUTS,  FEWCAST_REGRESSORS,
    FEWCAST_WIDE_LAYER,   FEWCAST_NARROW_LAYER, FEWCAST_FITTED_WAYS,
};

/* Describes each step of an episode. `values` is ways x depth x dimensions and `shots` is steps x
 * ways. What is missing is left as it was. */
EXPORTED int probe_episode(float *values, size_t ways, size_t depth, size_t dimensions,
                           uint32_t *shots, size_t steps, size_t seed, const char *rivals,
                           task_row *tasks, class_row *classes);

/* Fits one cell to `known`, whose measures are FEWCAST_MEASURES x count, and predicts the tasks of
 * `asked`, which are count x FEWCAST_MEASURES. `all_widths` are those of `fewcast`. */
EXPORTED int probe_calibrate(const float *truth, const float *known, size_t known_count,
                             const fewcast_cell_origin *origin, const float *asked,
                             const fewcast_half_widths *all_widths, size_t asked_count,
                             fewcast_estimate *out);

static fewcast_status describe_evidence(fewcast_task *task, task_row *row, class_row *classes,
                                        fewcast_error *err) {
    const fewcast_support *support = NULL;
    fewcast_status status = fewcast_task_support(task, &support, err);
    if (status != FEWCAST_OK) return status;
    /* The script adds the estimate of its own weights to the measures. */
    fewcast_regression_measure(support, NAN, row->measures);
    if (support->most_shots == 1) return FEWCAST_OK;
    fewcast_evidence evidence;
    status = fewcast_evidence_gather(support, task->arena, &evidence, err);
    if (status != FEWCAST_OK) return status;
    memcpy(row->inputs, evidence.inputs, sizeof row->inputs);
    for (size_t c = 0; c < support->ways; c++) {
        memcpy(classes[c].inputs, evidence.classes[c].inputs, sizeof classes[c].inputs);
        classes[c].anchor = (float)evidence.classes[c].anchor;
        classes[c].smoothed = (float)evidence.classes[c].smoothed;
    }
    return FEWCAST_OK;
}

static fewcast_status describe_rivals(fewcast_task *task, const fewcast_estimators *rivals,
                                      task_row *row, fewcast_error *err) {
    fewcast_estimate estimates[RIVALS];
    double index = NAN;
    fewcast_status status = fewcast_estimators_run(rivals, task, estimates, err);
    if (status == FEWCAST_OK) status = fewcast_davies_bouldin(task, &index, err);
    for (size_t r = 0; status == FEWCAST_OK && r < rivals->count; r++)
        row->rivals[r] = (float)estimates[r].accuracy;
    row->davies_bouldin = (float)index;
    return status;
}

static fewcast_status describe_steps(const fewcast_pool *pool, const fewcast_episode *episode,
                                     const fewcast_estimators *rivals, fewcast_arena *arena,
                                     task_row *tasks, class_row *classes, fewcast_error *err) {
    float *gram = fewcast_arena_take(arena, pool->rows * pool->rows, sizeof *gram);
    if (!gram) return fewcast_out_of_memory(err);
    const fewcast_support_set set = fewcast_support_set_of(pool, episode);
    fewcast_multiply_shots(&set, gram);
    fewcast_nested_support nested;
    fewcast_status status = fewcast_nested_support_init(&nested, &set, gram, arena, err);
    fewcast_integrator integrator = {0};
    fewcast_integrator_begin(&integrator, &episode->stream, episode->ways, 10000);
    for (size_t step = 0; status == FEWCAST_OK && step < episode->steps; step++) {
        /* The first step has uneven shots, and the running sums cannot go back from it. */
        fewcast_task task = {.set = &set,
                             .classifier = fewcast_default_classifier(),
                             .step = step,
                             .nested = step > 0 ? &nested : NULL,
                             .integrator = &integrator,
                             .arena = arena};
        status = describe_evidence(&task, &tasks[step], classes + step * episode->ways, err);
        if (status == FEWCAST_OK) status = describe_rivals(&task, rivals, &tasks[step], err);
    }
    fewcast_integrator_free(&integrator);
    return status;
}

int probe_episode(float *values, size_t ways, size_t depth, size_t dimensions, uint32_t *shots,
                  size_t steps, size_t seed, const char *rivals, task_row *tasks,
                  class_row *classes) {
    fewcast_error err;
    fewcast_arena arena = {0};
    fewcast_estimators list = {0};
    size_t rows = ways * depth;
    uint32_t *numbers = fewcast_arena_take(&arena, rows, sizeof *numbers);
    uint32_t *starts = fewcast_arena_take(&arena, ways + 1, sizeof *starts);
    fewcast_status status = fewcast_estimators_parse(rivals, &list, &err);
    if (!numbers || !starts || list.count > RIVALS) status = FEWCAST_BAD_INPUT;
    if (status == FEWCAST_OK) {
        for (size_t row = 0; row < rows; row++)
            numbers[row] = (uint32_t)row;
        for (size_t c = 0; c <= ways; c++)
            starts[c] = (uint32_t)(c * depth);
        fewcast_pool pool = {.rows = rows,
                             .dimensions = dimensions,
                             .classes = ways,
                             .values = values,
                             .scale = 1,
                             .class_start = starts};
        fewcast_episode episode = {.ways = ways,
                                   .steps = steps,
                                   .classes = numbers,
                                   .shots = shots,
                                   .support = numbers,
                                   .support_start = starts,
                                   .stream = fewcast_stream_of_seed(seed)};
        status = describe_steps(&pool, &episode, &list, &arena, tasks, classes, &err);
    }
    free(list.items);
    fewcast_arena_free(&arena);
    return (int)status;
}

int probe_calibrate(const float *truth, const float *known, size_t known_count,
                    const fewcast_cell_origin *origin, const float *asked,
                    const fewcast_half_widths *all_widths, size_t asked_count,
                    fewcast_estimate *out) {
    fewcast_error err;
    fewcast_regression fit;
    fewcast_status status =
        fewcast_regression_fit_cell(truth, known, known_count, known_count, *origin, &fit, &err);
    for (size_t i = 0; status == FEWCAST_OK && i < asked_count; i++) {
        const float *measures = asked + i * FEWCAST_MEASURES;
        fewcast_half_widths widths = all_widths[i];
        double accuracy = fewcast_accuracy_at(fewcast_regression_predict(&fit, measures, &widths));
        out[i] = fewcast_with_interval(accuracy, widths, measures[FEWCAST_MEASURE_QUERY_NOISE]);
    }
    return (int)status;
}
