/* The `fewcast` estimator, and all that it tells a practitioner. See docs/method.md. */
#ifndef FEWCAST_ESTIMATE_FEWCAST_FORECAST_H
#define FEWCAST_ESTIMATE_FEWCAST_FORECAST_H

#include "estimate/calibration.h"
#include "estimate/fewcast/copies.h"
#include "estimate/fewcast/curve.h"
#include "estimate/fewcast/suspects.h"

typedef struct fewcast_forecast {
    fewcast_estimate estimate;
    double *per_class; /* ways; their mean, weighted by the priors, is estimate.accuracy */
    fewcast_estimate *class_estimates; /* ways: the same with 90 % intervals */
    fewcast_curve curve;               /* also answers for a target: fewcast_advise_on_target */

    /* The labels may as well have been dealt at random. Every interval then extends down to
     * chance, and no shots are advised. One shot a class cannot be tested: false and NaN. */
    bool near_chance;
    double chance_p_value;
    fewcast_copies copies;
    /* NULL, or ways: the estimated class shares of the unlabelled rows. */
    const double *shares;

    /* For confusions and comparisons. */
    const fewcast_support *support; /* of all the shots */
    const double *errors;           /* as in fewcast_model_output */
    /* NULL, or each shot's worst held-out margin in standard deviations; NaN for a near-copy. */
    const double *margins;
    const double *priors; /* NULL, or ways, with a sum of 1 */
} fewcast_forecast;

/* Forecasts task->classifier. `priors` is NULL for equal classes, or one weight a class: not
 * negative, with a positive sum. With `calibrated` this is `fewcast+cal`, and task->calibration
 * must serve it and be of that classifier.
 * When every class has one shot there is no curve, and without `calibrated` everything is NaN.
 * The arrays are taken from task->arena, and the forecast borrows the task's set. */
fewcast_status fewcast_forecast_task(fewcast_task *task, const double *priors, bool calibrated,
                                     fewcast_forecast *out, fewcast_error *err);

/* Writes ways x ways shares: row a tells where the items of class a go. Rows sum to 1, and the
 * diagonal is forecast->per_class. All NaN when the forecast is. */
fewcast_status fewcast_forecast_confusion(fewcast_task *task, const fewcast_forecast *forecast,
                                          double *confusion, fewcast_error *err);

#endif
