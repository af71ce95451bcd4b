/* The `fewcast` estimator, and all that it tells a practitioner. See docs/accuracy.md. */
#ifndef FEWCAST_ESTIMATE_FEWCAST_FORECAST_H
#define FEWCAST_ESTIMATE_FEWCAST_FORECAST_H

#include "estimate/calibration.h"

/* How the accuracy grows with more shots. Read it through the two functions below. */
typedef struct fewcast_curve {
    size_t ways;
    const uint32_t *shots;
    double accuracy;    /* with the shots there are */
    double ceiling;     /* with unlimited shots; NaN when there is no curve */
    double convergence; /* how much of the gain comes late */
} fewcast_curve;

typedef struct fewcast_forecast {
    fewcast_estimate estimate;
    double *per_class; /* ways; their mean, weighted by the priors, is estimate.accuracy */
    fewcast_curve curve;
} fewcast_forecast;

/* `priors` is NULL for equal classes, or one weight a class: not negative, with a positive sum.
 * With `calibrated` this is `fewcast+cal`, and task->calibration must serve it.
 * When every class has one shot there is no curve, and without `calibrated` everything is NaN.
 * The arrays are taken from task->arena, and the curve borrows the task's shots. */
fewcast_status fewcast_forecast_task(fewcast_task *task, const double *priors, bool calibrated,
                                     fewcast_forecast *out, fewcast_error *err);

/* Writes ways x ways shares: row a tells where the items of class a go. Rows sum to 1, and the
 * diagonal is forecast->per_class. All NaN when the forecast is. */
fewcast_status fewcast_forecast_confusion(fewcast_task *task, const fewcast_forecast *forecast,
                                          double *confusion, fewcast_error *err);

/* The accuracy once every class has at least `shots`; it never falls. NaN without a curve. */
double fewcast_curve_accuracy(const fewcast_curve *curve, double shots);
/* The fewest shots for which fewcast_curve_accuracy reaches `target`: the smallest class's when
 * it is reached already, infinite when it is out of reach, NaN without a curve. */
double fewcast_curve_shots_for(const fewcast_curve *curve, double target);

/* A shot that looks mislabelled. */
typedef struct fewcast_suspect {
    uint32_t pool_row;
    uint32_t labelled, likely; /* classes of the episode, from 0 to ways - 1 */
    double score;              /* standard deviations from its class towards the likely one */
} fewcast_suspect;

/* The suspects, strongest first, taken from task->arena. A class needs three shots to have one. */
fewcast_status fewcast_find_suspects(fewcast_task *task, fewcast_suspect **suspects, size_t *count,
                                     fewcast_error *err);

#endif
