/* Reading a prediction. */
#include <math.h>

#include "predict/prediction.h"

static fewcast_estimate estimate_of(const fewcast_prediction *prediction, const char *estimator) {
    size_t index = estimator ? fewcast_estimators_find(&prediction->estimators, estimator) : 0;
    if (index == prediction->estimators.count) return (fewcast_estimate){NAN, NAN, NAN};
    return prediction->estimates[index];
}

double fewcast_prediction_accuracy(const fewcast_prediction *prediction, const char *estimator) {
    return estimate_of(prediction, estimator).accuracy;
}

void fewcast_prediction_interval(const fewcast_prediction *prediction, const char *estimator,
                                 double *low, double *high) {
    fewcast_estimate estimate = estimate_of(prediction, estimator);
    *low = estimate.low;
    *high = estimate.high;
}

double fewcast_prediction_davies_bouldin(const fewcast_prediction *prediction) {
    return prediction->davies_bouldin;
}

double fewcast_prediction_measured(const fewcast_prediction *prediction) {
    return prediction->measured.rows > 0 ? prediction->measured.accuracy : NAN;
}

double fewcast_prediction_class_accuracy(const fewcast_prediction *prediction, size_t class_index) {
    const fewcast_detail *detail = fewcast_prediction_detail(prediction);
    if (!detail || class_index >= prediction->episode.ways) return NAN;
    return detail->forecast.per_class[class_index];
}

double fewcast_prediction_confusion(const fewcast_prediction *prediction, size_t from, size_t to) {
    const fewcast_detail *detail = fewcast_prediction_detail(prediction);
    size_t ways = prediction->episode.ways;
    if (!detail || !detail->confusion || from >= ways || to >= ways) return NAN;
    return detail->confusion[from * ways + to];
}

double fewcast_prediction_accuracy_at(const fewcast_prediction *prediction, double shots) {
    const fewcast_detail *detail = fewcast_prediction_detail(prediction);
    if (!detail || !(shots >= 0)) return NAN;
    const fewcast_curve *curve = &detail->forecast.curve;
    return isinf(shots) ? curve->ceiling : fewcast_curve_accuracy(curve, shots);
}

double fewcast_prediction_shots_for(const fewcast_prediction *prediction, double target) {
    const fewcast_detail *detail = fewcast_prediction_detail(prediction);
    if (!detail || isnan(target)) return NAN;
    return fewcast_curve_shots_for(&detail->forecast.curve, target);
}

int fewcast_prediction_suspect(const fewcast_prediction *prediction, size_t index, size_t *row,
                               size_t *likely_class) {
    if (index >= prediction->suspect_count) return 0;
    *row = prediction->loaded.pool->source_rows[prediction->suspects[index].pool_row];
    *likely_class = prediction->suspects[index].likely;
    return 1;
}

const char *fewcast_prediction_warning(const fewcast_prediction *prediction, size_t index) {
    return index < prediction->warnings.count ? prediction->warnings.messages[index] : NULL;
}
