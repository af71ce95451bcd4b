#include "report/prediction/json_assessment.h"

#include <math.h>

#include "report/prediction/curve_points.h"

static void put_classes(fewcast_text *out, cJSON *object, size_t ways,
                        const fewcast_forecast *forecast) {
    bool present = !isnan(forecast->estimate.accuracy);
    fewcast_put_numbers(out, object, "per_class", present ? forecast->per_class : NULL, ways);
    cJSON *intervals = fewcast_put_array(out, object, "per_class_interval", present);
    for (size_t c = 0; present && c < ways; c++)
        fewcast_put_interval(out, intervals, NULL, forecast->class_estimates[c].low,
                             forecast->class_estimates[c].high);
}

static void put_confusion(fewcast_text *out, cJSON *object, const fewcast_user_data *inputs,
                          const fewcast_detail *detail) {
    size_t ways = inputs->set.ways;
    cJSON *matrix = fewcast_put_array(out, object, "confusion", detail->confusion != NULL);
    for (size_t c = 0; detail->confusion && c < ways; c++)
        fewcast_put_numbers(out, matrix, NULL, detail->confusion + c * ways, ways);
    cJSON *pairs = fewcast_put_array(out, object, "confused_pairs", true);
    for (size_t i = 0; i < detail->pair_count; i++) {
        cJSON *pair = fewcast_put_object(out, pairs, NULL, true);
        fewcast_put_string(out, pair, "label", fewcast_class_name(inputs, detail->pairs[i].from));
        fewcast_put_string(out, pair, "taken_for", fewcast_class_name(inputs, detail->pairs[i].to));
        fewcast_put_number(out, pair, "share", detail->pairs[i].share);
        fewcast_put_number(out, pair, "reverse_share", detail->pairs[i].reverse_share);
    }
}

static void put_curve(fewcast_text *out, cJSON *object, const fewcast_curve *curve) {
    double shots[FEWCAST_MOST_CURVE_POINTS];
    size_t count = fewcast_curve_points(curve, shots);
    cJSON *points = fewcast_put_array(out, object, "curve", count > 0);
    for (size_t i = 0; i < count; i++) {
        fewcast_estimate estimate = fewcast_curve_estimate(curve, shots[i]);
        cJSON *point = fewcast_put_object(out, points, NULL, true);
        fewcast_put_number(out, point, "shots", shots[i]);
        fewcast_put_number(out, point, "accuracy", estimate.accuracy);
        fewcast_put_interval(out, point, "interval", estimate.low, estimate.high);
    }
    fewcast_estimate ceiling = fewcast_curve_estimate(curve, INFINITY);
    fewcast_put_number(out, object, "ceiling", curve->ceiling);
    fewcast_put_interval(out, object, "ceiling_interval", ceiling.low, ceiling.high);
}

static void put_advice(fewcast_text *out, cJSON *object, const fewcast_target_advice *advice) {
    bool present = !isnan(advice->shots);
    cJSON *fields = fewcast_put_object(out, object, "advice", present);
    if (!present) return;
    fewcast_put_number(out, fields, "probability", FEWCAST_ADVISED_PROBABILITY);
    fewcast_put_number(out, fields, "shots", advice->shots);
    fewcast_put_number(out, fields, "labels_by_class", advice->labels_by_class);
    fewcast_put_number(out, fields, "labels_at_random", advice->labels_at_random);
    fewcast_put_number(out, fields, "ceiling_probability", advice->ceiling_probability);
}

static void put_target(fewcast_text *out, cJSON *object, const fewcast_prediction *prediction,
                       const fewcast_curve *curve) {
    const double *shares = fewcast_arrival_shares(prediction);
    bool asked = prediction->target > 0 && !isnan(curve->accuracy);
    double shots = asked ? fewcast_curve_shots_for(curve, prediction->target) : NAN;
    fewcast_put_number(out, object, "shots_for_target", shots);
    fewcast_put_number(out, object, "labels_for_target", fewcast_labels_by_class(curve, shots));
    fewcast_put_number(out, object, "labels_for_target_at_random",
                       fewcast_labels_at_random(curve, shots, shares));
    fewcast_put(out, object, "target_reachable",
                isnan(shots) ? cJSON_CreateNull() : cJSON_CreateBool(isfinite(shots)));
    fewcast_target_advice advice = {NAN, NAN, NAN, NAN, NAN};
    if (asked) advice = fewcast_advise_on_target(curve, prediction->target, shares);
    fewcast_put_number(out, object, "target_probability", advice.probability);
    put_advice(out, object, &advice);
}

static void put_estimates(fewcast_text *out, cJSON *root, const fewcast_prediction *prediction,
                          const fewcast_assessment *assessment) {
    cJSON *estimates = fewcast_put_object(out, root, "estimates", true);
    for (size_t i = 0; i < prediction->estimators.count; i++) {
        const fewcast_estimator *estimator = &prediction->estimators.items[i];
        const fewcast_estimate *estimate = &assessment->estimates[i];
        cJSON *object = fewcast_put_object(out, estimates, estimator->name, true);
        fewcast_put_number(out, object, "accuracy", estimate->accuracy);
        if (estimator->has_interval)
            fewcast_put_interval(out, object, "interval", estimate->low, estimate->high);
        for (size_t d = 0; d < assessment->detail_count; d++) {
            const fewcast_detail *detail = &assessment->details[d];
            if (detail->estimator != i) continue;
            put_classes(out, object, prediction->inputs.set.ways, &detail->forecast);
            put_confusion(out, object, &prediction->inputs, detail);
            put_curve(out, object, &detail->forecast.curve);
            put_target(out, object, prediction, &detail->forecast.curve);
        }
    }
}

void fewcast_put_assessment(fewcast_text *out, cJSON *object, const fewcast_prediction *prediction,
                            const fewcast_assessment *assessment) {
    put_estimates(out, object, prediction, assessment);
    fewcast_put_number(out, object, "unconverged_fits", assessment->unconverged);
    fewcast_put_number(out, object, "merged_folds",
                       assessment->merged_folds ? (double)assessment->merged_folds : NAN);
    const fewcast_measured *measured = &assessment->measured;
    cJSON *test = fewcast_put_object(out, object, "test", measured->rows > 0);
    if (measured->rows == 0) return;
    fewcast_put_number(out, test, "rows", (double)measured->rows);
    fewcast_put_number(out, test, "accuracy", measured->accuracy);
    fewcast_put_interval(out, test, "interval", measured->low, measured->high);
    fewcast_put_numbers(out, test, "per_class", measured->per_class, prediction->inputs.set.ways);
}
