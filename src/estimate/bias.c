#include "estimate/bias.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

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
        fewcast_cell_line fit = fewcast_fit_cell_line(samples, samples->measures, cell);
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
    out->accuracy = fewcast_within_unit(out->accuracy - bias);
    out->low = fewcast_within_unit(out->low - bias);
    out->high = fewcast_within_unit(out->high - bias);
    return status;
}
