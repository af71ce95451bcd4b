/* The calibration bank's mean accuracy at the task's ways and shots. */
#include "estimate/calibration.h"

static fewcast_status fit_constant(const fewcast_calibration_samples *samples,
                                   fewcast_calibration *calibration, fewcast_error *err) {
    double *means = NULL;
    fewcast_status status = fewcast_calibration_add(calibration, FEWCAST_MEAN_ACCURACY,
                                                    FEWCAST_PER_CELL, 1, &means, err);
    if (status != FEWCAST_OK) return status;
    for (size_t cell = 0; cell < fewcast_calibration_cells(calibration); cell++)
        means[cell] = fewcast_fit_cell_line(samples, samples->true_accuracy, cell).mean_y;
    return FEWCAST_OK;
}

static const fewcast_calibrator CALIBRATOR = {.always = true, .fit = fit_constant};

static fewcast_status estimate(const fewcast_estimator *estimator, fewcast_task *task,
                               fewcast_estimate *out, fewcast_error *err) {
    (void)estimator;
    fewcast_status status =
        fewcast_calibration_at(task, FEWCAST_MEAN_ACCURACY, 1, &out->accuracy, err);
    out->accuracy = fewcast_within_unit(out->accuracy);
    return status;
}

const fewcast_estimator fewcast_constant_estimators[] = {
    {.name = "constant",
     .description = "the mean accuracy on the calibration bank",
     .estimate = estimate,
     .needs_calibration = true,
     .calibrator = &CALIBRATOR},
    {.estimate = NULL},
};
