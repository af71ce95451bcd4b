#include "estimate/calibrated.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "estimate/baselines.h"

#define DB_INTERCEPT "db_intercept"
#define DB_SLOPE "db_slope"

/* NaN stays NaN. */
static double within_unit(double value) {
    return value < 0 ? 0 : value > 1 ? 1 : value;
}

typedef struct line {
    double mean_x, mean_y, slope;
} line;

/* Least squares over the episodes where both are finite; NaN means without any. */
static line fit_line(const float *x, const float *y, size_t count) {
    line fit = {0};
    double used = 0;
    double squares = 0;
    double cross = 0;
    for (size_t i = 0; i < count; i++) {
        if (!isfinite(x[i]) || !isfinite(y[i])) continue;
        double step = x[i] - fit.mean_x;
        used++;
        fit.mean_x += step / used;
        fit.mean_y += (y[i] - fit.mean_y) / used;
        squares += step * (x[i] - fit.mean_x);
        cross += step * (y[i] - fit.mean_y);
    }
    if (used == 0) return (line){NAN, NAN, NAN};
    fit.slope = squares > 0 ? cross / squares : 0;
    return fit;
}

static line fit_cell(const fewcast_calibration_samples *samples, const float *x, size_t cell) {
    size_t first = cell * samples->episodes;
    return fit_line(x + first, samples->true_accuracy + first, samples->episodes);
}

static fewcast_status fit_constant(const fewcast_calibration_samples *samples,
                                   fewcast_calibration *calibration, fewcast_error *err) {
    double *means = NULL;
    fewcast_status status = fewcast_calibration_add(calibration, FEWCAST_MEAN_ACCURACY,
                                                    FEWCAST_PER_CELL, 1, &means, err);
    if (status != FEWCAST_OK) return status;
    for (size_t cell = 0; cell < fewcast_calibration_cells(calibration); cell++)
        means[cell] = fit_cell(samples, samples->true_accuracy, cell).mean_y;
    return FEWCAST_OK;
}

const fewcast_calibrator fewcast_constant_calibrator = {.fit = fit_constant};

fewcast_status fewcast_estimate_constant(const fewcast_estimator *estimator, fewcast_task *task,
                                         fewcast_estimate *out, fewcast_error *err) {
    (void)estimator;
    fewcast_status status =
        fewcast_calibration_at(task, FEWCAST_MEAN_ACCURACY, 1, &out->accuracy, err);
    out->accuracy = within_unit(out->accuracy);
    return status;
}

static fewcast_status measure_db(fewcast_task *task, float *values, fewcast_error *err) {
    double index = NAN;
    fewcast_status status = fewcast_davies_bouldin(task, &index, err);
    values[0] = (float)index;
    return status;
}

static fewcast_status fit_db(const fewcast_calibration_samples *samples,
                             fewcast_calibration *calibration, fewcast_error *err) {
    double *intercepts = NULL;
    double *slopes = NULL;
    fewcast_status status =
        fewcast_calibration_add(calibration, DB_INTERCEPT, FEWCAST_PER_CELL, 1, &intercepts, err);
    if (status == FEWCAST_OK)
        status = fewcast_calibration_add(calibration, DB_SLOPE, FEWCAST_PER_CELL, 1, &slopes, err);
    if (status != FEWCAST_OK) return status;
    for (size_t cell = 0; cell < fewcast_calibration_cells(calibration); cell++) {
        line fit = fit_cell(samples, samples->measures, cell);
        /* With one shot the index is 0, and what is measured is rounding. */
        bool flat = calibration->shots.values[cell % calibration->shots.count] == 1;
        slopes[cell] = flat && !isnan(fit.slope) ? 0 : fit.slope;
        intercepts[cell] = fit.mean_y - slopes[cell] * fit.mean_x;
    }
    return FEWCAST_OK;
}

static const char *const DB_MEASURES[] = {"db_index"};

const fewcast_calibrator fewcast_db_calibrator = {
    .measure_names = DB_MEASURES, .measure_count = 1, .measure = measure_db, .fit = fit_db};

fewcast_status fewcast_estimate_db(const fewcast_estimator *estimator, fewcast_task *task,
                                   fewcast_estimate *out, fewcast_error *err) {
    (void)estimator;
    double index = NAN;
    double intercept = NAN;
    double slope = NAN;
    fewcast_status status = fewcast_davies_bouldin(task, &index, err);
    if (status == FEWCAST_OK)
        status = fewcast_calibration_at(task, DB_INTERCEPT, 1, &intercept, err);
    if (status == FEWCAST_OK) status = fewcast_calibration_at(task, DB_SLOPE, 1, &slope, err);
    if (status != FEWCAST_OK) return status;
    /* Coincident means are the worst score, which is chance: a line says nothing at infinity. */
    out->accuracy =
        isinf(index) ? 1 / (double)task->episode->ways : within_unit(intercept + slope * index);
    return FEWCAST_OK;
}

/* "loo-single+cal" has the array "bias_loo_single". */
static void name_bias(const fewcast_estimator *estimator, char name[FEWCAST_ARRAY_NAME]) {
    int length = (int)strcspn(estimator->name, "+");
    (void)snprintf(name, FEWCAST_ARRAY_NAME, "bias_%.*s", length, estimator->name);
    for (char *dash = strchr(name, '-'); dash; dash = strchr(dash, '-'))
        *dash = '_';
}

fewcast_status fewcast_fit_bias(const fewcast_estimator *estimator,
                                const fewcast_calibration_samples *samples,
                                fewcast_calibration *calibration, fewcast_error *err) {
    char name[FEWCAST_ARRAY_NAME];
    name_bias(estimator, name);
    double *biases = NULL;
    fewcast_status status =
        fewcast_calibration_add(calibration, name, FEWCAST_PER_CELL, 1, &biases, err);
    if (status != FEWCAST_OK) return status;
    for (size_t cell = 0; cell < fewcast_calibration_cells(calibration); cell++) {
        line fit = fit_cell(samples, samples->measures, cell);
        biases[cell] = fit.mean_x - fit.mean_y;
    }
    return FEWCAST_OK;
}

fewcast_status fewcast_subtract_bias(const fewcast_estimator *estimator, const fewcast_task *task,
                                     fewcast_estimate *out, fewcast_error *err) {
    char name[FEWCAST_ARRAY_NAME];
    name_bias(estimator, name);
    double bias = NAN;
    fewcast_status status = fewcast_calibration_at(task, name, 1, &bias, err);
    out->accuracy = within_unit(out->accuracy - bias);
    out->low = within_unit(out->low - bias);
    out->high = within_unit(out->high - bias);
    return status;
}
