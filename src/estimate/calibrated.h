/* The estimators that are little more than a calibration: db, constant and X+cal. */
#ifndef FEWCAST_ESTIMATE_CALIBRATED_H
#define FEWCAST_ESTIMATE_CALIBRATED_H

#include "estimate/calibration.h"

#define FEWCAST_CALIBRATED_SUFFIX "+cal"
/* The per-cell array that `constant` answers with. */
#define FEWCAST_MEAN_ACCURACY "mean_accuracy"

fewcast_estimate_fn fewcast_estimate_db, fewcast_estimate_constant;
extern const fewcast_calibrator fewcast_db_calibrator, fewcast_constant_calibrator;

/* Turns X's estimate in `*out` into that of `estimator`, which is X+cal. */
fewcast_status fewcast_subtract_bias(const fewcast_estimator *estimator, const fewcast_task *task,
                                     fewcast_estimate *out, fewcast_error *err);
/* Adds the bias of `estimator`, which is X+cal. The one measure of `samples` is X's prediction. */
fewcast_status fewcast_fit_bias(const fewcast_estimator *estimator,
                                const fewcast_calibration_samples *samples,
                                fewcast_calibration *calibration, fewcast_error *err);

#endif
