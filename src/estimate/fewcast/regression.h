/* What a calibration teaches `fewcast+cal`: for each cell, a ridge regression of the true accuracy
 * on a few measures of the support set. Accuracies are angles, asin(sqrt(accuracy)). */
#ifndef FEWCAST_ESTIMATE_FEWCAST_REGRESSION_H
#define FEWCAST_ESTIMATE_FEWCAST_REGRESSION_H

#include "estimate/calibration.h"
#include "estimate/fewcast/interval.h"
#include "estimate/fewcast/scalar.h"

enum {
    FEWCAST_MEASURE_ESTIMATE,    /* `fewcast`; NaN at one shot a class */
    FEWCAST_MEASURE_DISTANCE,    /* only at one shot a class: log mean R, in the features' units */
    FEWCAST_MEASURE_NEAREST,     /* the distance to the nearest rival, beside the mean distance */
    FEWCAST_MEASURE_UNEVENNESS,  /* of the classes' distances to all the others */
    FEWCAST_MEASURE_QUERY_NOISE, /* not a regressor: 1 / (4 x queries) */
    FEWCAST_MEASURES,
    FEWCAST_REGRESSORS = FEWCAST_MEASURE_QUERY_NOISE
};

/* Writes the regressors. `accuracy` is that of `fewcast`. */
void fewcast_regression_measure(const fewcast_support *support, double accuracy, float *measures);

/* One cell's fit, stored as an array of doubles. The intercept is NaN without episodes. */
typedef struct fewcast_regression {
    double intercept;
    /* A measure counts as slope x (measure - centre) / deviation, or not at all at deviation 0. */
    double centres[FEWCAST_REGRESSORS], deviations[FEWCAST_REGRESSORS], slopes[FEWCAST_REGRESSORS];
    fewcast_half_widths widths;
    double weight; /* the fit's weight beside `fewcast` */
} fewcast_regression;

/* The shape of a cell's episodes, and how many classes they were drawn from. */
typedef struct fewcast_cell_origin {
    double ways, shots, classes;
} fewcast_cell_origin;

/* Measure m of episode e is measures[m * stride + e]. */
fewcast_status fewcast_regression_fit_cell(const float *truth, const float *measures, size_t stride,
                                           size_t episodes, fewcast_cell_origin origin,
                                           fewcast_regression *out, fewcast_error *err);
/* The calibrated angle. `*widths` comes as that of `fewcast`, and is replaced. */
double fewcast_regression_predict(const fewcast_regression *fit, const float *measures,
                                  fewcast_half_widths *widths);

/* The steps of fewcast_forecast_calibrator. */
fewcast_status fewcast_regression_learn(const fewcast_pool *pool, fewcast_calibration *calibration,
                                        fewcast_error *err);
fewcast_status fewcast_regression_fit(const fewcast_calibration_samples *samples,
                                      fewcast_calibration *calibration, fewcast_error *err);
/* Blends the cells around the task. `*accuracy` and `*widths` come as those of `fewcast`, and stay
 * so when no cell has a fit. */
fewcast_status fewcast_regression_apply(const fewcast_task *task, const float *measures,
                                        double *accuracy, fewcast_half_widths *widths,
                                        fewcast_error *err);

#endif
