/* A prediction as JSON. cJSON writes a number that is not finite as null. */
#include <cJSON.h>
#include <math.h>
#include <string.h>

#include "report/prediction/render.h"

/* Gives `item` to `parent`: an object under `key`, or for NULL an array. Returns it, or NULL after
 * a failure, which `out` remembers. */
static cJSON *put(fewcast_text *out, cJSON *parent, const char *key, cJSON *item) {
    if (parent && item &&
        (key ? cJSON_AddItemToObject(parent, key, item) : cJSON_AddItemToArray(parent, item)))
        return item;
    cJSON_Delete(item);
    out->failed = true;
    return NULL;
}

static void put_number(fewcast_text *out, cJSON *parent, const char *key, double value) {
    put(out, parent, key, isfinite(value) ? cJSON_CreateNumber(value) : cJSON_CreateNull());
}

static void put_string(fewcast_text *out, cJSON *parent, const char *key, const char *value) {
    put(out, parent, key, cJSON_CreateString(value));
}

/* null for NULL. */
static void put_numbers(fewcast_text *out, cJSON *parent, const char *key, const double *values,
                        size_t count) {
    cJSON *array = put(out, parent, key, values ? cJSON_CreateArray() : cJSON_CreateNull());
    for (size_t i = 0; values && i < count; i++)
        put_number(out, array, NULL, values[i]);
}

static void put_interval(fewcast_text *out, cJSON *parent, double low, double high) {
    put_numbers(out, parent, "interval", isnan(low) ? NULL : (const double[]){low, high}, 2);
}

static void put_confusion(fewcast_text *out, cJSON *object, const fewcast_pool *pool,
                          const fewcast_detail *detail) {
    size_t ways = pool->classes;
    cJSON *matrix =
        put(out, object, "confusion", detail->confusion ? cJSON_CreateArray() : cJSON_CreateNull());
    for (size_t c = 0; detail->confusion && c < ways; c++)
        put_numbers(out, matrix, NULL, detail->confusion + c * ways, ways);
    cJSON *pairs = put(out, object, "confused_pairs", cJSON_CreateArray());
    for (size_t i = 0; i < detail->pair_count; i++) {
        cJSON *pair = put(out, pairs, NULL, cJSON_CreateObject());
        put_string(out, pair, "label", pool->class_names[detail->pairs[i].from]);
        put_string(out, pair, "taken_for", pool->class_names[detail->pairs[i].to]);
        put_number(out, pair, "share", detail->pairs[i].share);
        put_number(out, pair, "reverse_share", detail->pairs[i].reverse_share);
    }
}

static void put_curve(fewcast_text *out, cJSON *object, const fewcast_prediction *prediction,
                      const fewcast_curve *curve) {
    double shots[FEWCAST_MOST_CURVE_POINTS];
    size_t count = fewcast_curve_points(curve, shots);
    cJSON *points = put(out, object, "curve", count ? cJSON_CreateArray() : cJSON_CreateNull());
    for (size_t i = 0; i < count; i++) {
        cJSON *point = put(out, points, NULL, cJSON_CreateObject());
        put_number(out, point, "shots", shots[i]);
        put_number(out, point, "accuracy", fewcast_curve_accuracy(curve, shots[i]));
    }
    put_number(out, object, "ceiling", curve->ceiling);
    double needed =
        prediction->target > 0 ? fewcast_curve_shots_for(curve, prediction->target) : NAN;
    put_number(out, object, "shots_for_target", needed);
    put_number(out, object, "labels_for_target",
               isnan(needed) ? NAN : fewcast_labels_needed(prediction, needed));
    put(out, object, "target_reachable",
        isnan(needed) ? cJSON_CreateNull() : cJSON_CreateBool(isfinite(needed)));
}

static void put_estimates(fewcast_text *out, cJSON *root, const fewcast_prediction *prediction) {
    cJSON *estimates = put(out, root, "estimates", cJSON_CreateObject());
    const fewcast_pool *pool = prediction->loaded.pool;
    for (size_t i = 0; i < prediction->estimators.count; i++) {
        const fewcast_estimator *estimator = &prediction->estimators.items[i];
        const fewcast_estimate *estimate = &prediction->estimates[i];
        cJSON *object = put(out, estimates, estimator->name, cJSON_CreateObject());
        put_number(out, object, "accuracy", estimate->accuracy);
        if (estimator->has_interval) put_interval(out, object, estimate->low, estimate->high);
        for (size_t d = 0; d < prediction->detail_count; d++) {
            const fewcast_detail *detail = &prediction->details[d];
            if (detail->estimator != i) continue;
            put_numbers(out, object, "per_class",
                        isnan(estimate->accuracy) ? NULL : detail->forecast.per_class,
                        pool->classes);
            put_confusion(out, object, pool, detail);
            put_curve(out, object, prediction, &detail->forecast.curve);
        }
    }
}

static void put_suspects(fewcast_text *out, cJSON *root, const fewcast_prediction *prediction) {
    const fewcast_pool *pool = prediction->loaded.pool;
    cJSON *list = put(out, root, "suspects",
                      prediction->detail_count ? cJSON_CreateArray() : cJSON_CreateNull());
    for (size_t i = 0; i < prediction->suspect_count; i++) {
        const fewcast_suspect *suspect = &prediction->suspects[i];
        cJSON *object = put(out, list, NULL, cJSON_CreateObject());
        put_number(out, object, "row", pool->source_rows[suspect->pool_row]);
        put_string(out, object, "label", pool->class_names[suspect->labelled]);
        put_string(out, object, "looks_like", pool->class_names[suspect->likely]);
        put_number(out, object, "score", suspect->score);
    }
}

static void put_test(fewcast_text *out, cJSON *root, const fewcast_prediction *prediction) {
    const fewcast_measured *measured = &prediction->measured;
    cJSON *test =
        put(out, root, "test", measured->rows ? cJSON_CreateObject() : cJSON_CreateNull());
    if (measured->rows == 0) return;
    put_number(out, test, "rows", (double)measured->rows);
    put_number(out, test, "accuracy", measured->accuracy);
    put_interval(out, test, measured->low, measured->high);
    put_numbers(out, test, "per_class", measured->per_class, prediction->episode.ways);
}

static void put_prediction(fewcast_text *out, cJSON *root, const fewcast_prediction *prediction) {
    const fewcast_pool *pool = prediction->loaded.pool;
    put_string(out, root, "name", prediction->name);
    cJSON *classes = put(out, root, "classes", cJSON_CreateArray());
    cJSON *shots = put(out, root, "shots", cJSON_CreateArray());
    for (size_t c = 0; c < pool->classes; c++) {
        put_string(out, classes, NULL, pool->class_names[c]);
        put_number(out, shots, NULL, prediction->episode.shots[c]);
    }
    put_number(out, root, "dimensions", (double)pool->dimensions);
    fewcast_text steps = {0};
    if (prediction->loaded.preprocess.count > 0)
        fewcast_preprocess_format(&prediction->loaded.preprocess, &steps);
    out->failed |= steps.failed;
    put_string(out, root, "preprocess", steps.data ? steps.data : "none");
    fewcast_text_free(&steps);
    put_numbers(out, root, "priors", prediction->priors, pool->classes);
    put_number(out, root, "target", prediction->target > 0 ? prediction->target : NAN);
    put_number(out, root, "davies_bouldin", prediction->davies_bouldin);
    put_string(out, root, "estimator", prediction->estimators.items[0].name);
    put_estimates(out, root, prediction);
    put_suspects(out, root, prediction);
    put_test(out, root, prediction);
    cJSON *warnings = put(out, root, "warnings", cJSON_CreateArray());
    for (size_t i = 0; i < prediction->warnings.count; i++)
        put_string(out, warnings, NULL, prediction->warnings.messages[i]);
}

void fewcast_ranking_json(const fewcast_ranking *ranking, fewcast_text *out) {
    cJSON *root = cJSON_CreateObject();
    if (ranking->count == 1) {
        put_prediction(out, root, ranking->predictions[0]);
    } else {
        cJSON *list = put(out, root, "ranking", cJSON_CreateArray());
        for (size_t i = 0; i < ranking->count; i++)
            put_prediction(out, put(out, list, NULL, cJSON_CreateObject()),
                           ranking->predictions[i]);
        cJSON *warnings = put(out, root, "warnings", cJSON_CreateArray());
        if (ranking->caveat) put_string(out, warnings, NULL, ranking->caveat);
    }
    char *printed = root ? cJSON_Print(root) : NULL;
    out->failed |= !printed;
    if (printed) fewcast_text_append(out, printed, strlen(printed));
    fewcast_text_printf(out, "\n");
    cJSON_free(printed);
    cJSON_Delete(root);
}
