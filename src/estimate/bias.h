/* X+cal: an estimator less its mean signed error on the calibration bank. */
#ifndef FEWCAST_ESTIMATE_BIAS_H
#define FEWCAST_ESTIMATE_BIAS_H

#include "estimate/calibration.h"

#define FEWCAST_CALIBRATED_SUFFIX "+cal"

/* Turns X's estimate in `*out` into that of `estimator`, which is X+cal. */
fewcast_status fewcast_subtract_bias(const fewcast_estimator *estimator, const fewcast_task *task,
                                     fewcast_estimate *out, fewcast_error *err);
/* Adds the bias of `estimator`, which is X+cal. The one measure of `samples` is X's prediction. */
fewcast_status fewcast_fit_bias(const fewcast_estimator *estimator,
                                const fewcast_calibration_samples *samples,
                                fewcast_calibration *calibration, fewcast_error *err);

#endif
