#include "predict/measure.h"

#include <math.h>
#include <string.h>

#include "classify/evaluate.h"
#include "predict/shot_index.h"
#include "predict/warnings.h"

typedef struct {
    uint32_t *rows, *classes; /* of the test pool; of the support */
    size_t count;
} query_list;

static size_t class_named(const fewcast_pool *pool, const char *name) {
    size_t c = 0;
    while (c < pool->classes && strcmp(pool->class_names[c], name) != 0)
        c++;
    return c;
}

/* The rows of `test` whose class the support has. */
static fewcast_status list_queries(fewcast_prediction *prediction, const fewcast_pool *test,
                                   query_list *queries, fewcast_error *err) {
    const fewcast_pool *support = prediction->inputs.loaded.pool;
    const char *unknown = NULL;
    for (size_t t = 0; t < test->classes; t++) {
        size_t c = class_named(support, test->class_names[t]);
        if (c == support->classes) {
            if (!unknown) unknown = test->class_names[t];
            continue;
        }
        for (uint32_t row = test->class_start[t]; row < test->class_start[t + 1]; row++) {
            queries->rows[queries->count] = row;
            queries->classes[queries->count++] = (uint32_t)c;
        }
    }
    if (queries->count == 0)
        return fewcast_fail(err, FEWCAST_BAD_INPUT,
                            "no test label, such as '%s', is a label of the support, such as '%s'",
                            test->class_names[0], support->class_names[0]);
    if (unknown && !prediction->chose_classes)
        fewcast_warn(&prediction->inputs.warnings,
                     "%zu test rows are left out because the support lacks their class, such as "
                     "'%s'",
                     test->rows - queries->count, unknown);
    return FEWCAST_OK;
}

/* A file of all the labels so far holds the shots too, which the classifier has seen. */
static fewcast_status check_for_shots(fewcast_prediction *prediction, const fewcast_pool *test,
                                      query_list *queries, fewcast_arena *arena,
                                      fewcast_error *err) {
    fewcast_shot_index shots = fewcast_index_shots(prediction->inputs.loaded.pool, true, arena);
    if (!shots.hashes) return fewcast_out_of_memory(err);
    size_t seen = 0;
    size_t kept = 0;
    for (size_t i = 0; i < queries->count; i++) {
        bool is_shot =
            fewcast_is_shot(&shots, fewcast_pool_row(test, queries->rows[i]), queries->classes[i]);
        seen += is_shot;
        if (is_shot && prediction->drops_duplicates) continue;
        queries->rows[kept] = queries->rows[i];
        queries->classes[kept++] = queries->classes[i];
    }
    queries->count = kept;
    if (kept == 0)
        return fewcast_fail(err, FEWCAST_BAD_INPUT, "every test row is also in the support");
    if (seen > 0 && !prediction->drops_duplicates)
        fewcast_warn(&prediction->inputs.warnings,
                     "%zu test rows are also in the support, which inflates the measured accuracy; "
                     "--drop-duplicates leaves them out",
                     seen);
    return FEWCAST_OK;
}

/* Wilson's 90 % interval, for the number of rows that the weighted classes are worth. */
static void set_interval(fewcast_measured *measured, double effective_rows) {
    const double z = 1.6448536269514722;
    double share = measured->accuracy;
    double pull = z * z / effective_rows;
    double half = sqrt(pull * share * (1 - share) + pull * pull / 4);
    measured->low = fmax(0, (share + pull / 2 - half) / (1 + pull));
    measured->high = fmin(1, (share + pull / 2 + half) / (1 + pull));
}

/* `totals` are each class's test rows. measured->per_class comes zeroed. */
static void score(const fewcast_prediction *prediction, const query_list *queries,
                  const uint32_t *labels, const double *totals, fewcast_measured *measured) {
    for (size_t i = 0; i < queries->count; i++)
        measured->per_class[queries->classes[i]] += labels[i] == queries->classes[i];
    double weights = 0;
    double right = 0;
    double variance = 0;
    for (size_t c = 0; c < prediction->inputs.set.ways; c++) {
        measured->per_class[c] = totals[c] > 0 ? measured->per_class[c] / totals[c] : NAN;
        if (totals[c] == 0) continue;
        double weight = prediction->priors ? prediction->priors[c] : 1;
        weights += weight;
        right += weight * measured->per_class[c];
        variance += weight * weight / totals[c];
    }
    measured->rows = queries->count;
    measured->accuracy = measured->low = measured->high = weights > 0 ? right / weights : NAN;
    if (weights > 0) set_interval(measured, weights * weights / variance);
}

/* `totals` comes zeroed. */
static void count_by_class(fewcast_user_data *inputs, const query_list *queries, double *totals) {
    size_t untested = inputs->set.ways;
    for (size_t i = 0; i < queries->count; i++)
        untested -= totals[queries->classes[i]]++ == 0;
    if (untested > 0)
        fewcast_warn(&inputs->warnings,
                     "%zu of %zu classes have no test rows, so the measured accuracy leaves them "
                     "out",
                     untested, inputs->set.ways);
}

static fewcast_status classify(fewcast_prediction *prediction, const fewcast_pool *test,
                               fewcast_arena *arena, fewcast_error *err) {
    fewcast_user_data *inputs = &prediction->inputs;
    size_t ways = inputs->set.ways;
    query_list queries = {fewcast_arena_take(arena, test->rows, sizeof(uint32_t)),
                          fewcast_arena_take(arena, test->rows, sizeof(uint32_t)), 0};
    uint32_t *labels = fewcast_arena_take(arena, test->rows, sizeof *labels);
    double *totals = fewcast_arena_take_zeroed(arena, ways, sizeof *totals);
    double *per_class = fewcast_arena_take_zeroed(
        &inputs->arena, prediction->assessment_count * ways, sizeof *per_class);
    if (!queries.rows || !queries.classes || !labels || !totals || !per_class)
        return fewcast_out_of_memory(err);
    fewcast_status status = list_queries(prediction, test, &queries, err);
    if (status == FEWCAST_OK) status = check_for_shots(prediction, test, &queries, arena, err);
    if (status != FEWCAST_OK) return status;
    count_by_class(inputs, &queries, totals);
    fewcast_fit_request request = {.set = &inputs->set, .unlabelled = inputs->unlabelled.all};
    fewcast_row_list rows = {fewcast_pool_vectors(test), queries.rows, queries.count};
    for (size_t i = 0; i < prediction->assessment_count; i++) {
        fewcast_assessment *assessment = &prediction->assessments[i];
        fewcast_labelling found = {.labels = labels};
        status = fewcast_classify(&assessment->classifier, &request, &rows, &found, arena, err);
        if (status != FEWCAST_OK) return status;
        if (assessment->unconverged == 0)
            fewcast_warn_of_unconverged(inputs, &assessment->classifier, found.unconverged);
        assessment->unconverged += found.unconverged;
        assessment->measured.per_class = per_class + i * ways;
        score(prediction, &queries, labels, totals, &assessment->measured);
    }
    return FEWCAST_OK;
}

fewcast_status fewcast_prediction_measure(fewcast_prediction *prediction, fewcast_bank *test,
                                          fewcast_error *err) {
    const fewcast_loaded *loaded = &prediction->inputs.loaded;
    size_t dimensions = test->dimensions;
    if (dimensions != loaded->pool->dimensions) {
        fewcast_bank_free(test);
        return fewcast_fail(err, FEWCAST_BAD_INPUT,
                            "the test rows have %zu dimensions, but the support has %zu",
                            dimensions, loaded->pool->dimensions);
    }
    fewcast_pool *pool = NULL;
    fewcast_arena arena = {0};
    fewcast_status status =
        fewcast_pool_create_beside(test, &loaded->preprocess, loaded->pool, &pool, err);
    if (status == FEWCAST_OK) status = classify(prediction, pool, &arena, err);
    fewcast_arena_free(&arena);
    fewcast_pool_free(pool);
    return status;
}
