/* The Davies-Bouldin index, through a line fitted to each cell of the calibration bank. */
#include <math.h>

#include "estimate/calibration.h"
#include "estimate/davies_bouldin.h"

#define DB_INTERCEPT "db_intercept"
#define DB_SLOPE "db_slope"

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
        fewcast_cell_line fit = fewcast_fit_cell_line(samples, samples->measures, cell);
        /* With one shot the index is 0, and what is measured is rounding. */
        bool flat = calibration->shots.values[cell % calibration->shots.count] == 1;
        slopes[cell] = flat && !isnan(fit.slope) ? 0 : fit.slope;
        intercepts[cell] = fit.mean_y - slopes[cell] * fit.mean_x;
    }
    return FEWCAST_OK;
}

static const char *const DB_MEASURES[] = {"db_index"};

static const fewcast_calibrator CALIBRATOR = {.always = true,
                                              .measure_names = DB_MEASURES,
                                              .measure_count = 1,
                                              .measure = measure_db,
                                              .fit = fit_db};

static fewcast_status estimate(const fewcast_estimator *estimator, fewcast_task *task,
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
        isinf(index) ? 1 / (double)task->set->ways : fewcast_within_unit(intercept + slope * index);
    return FEWCAST_OK;
}

const fewcast_estimator fewcast_db_estimators[] = {
    {.name = "db",
     .description = "the Davies-Bouldin index, through a line fitted on the calibration bank",
     .estimate = estimate,
     .needs_davies_bouldin = true,
     .needs_calibration = true,
     .calibrator = &CALIBRATOR},
    {.estimate = NULL},
};
