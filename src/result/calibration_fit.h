/* From the result of a calibration sweep to the calibration. */
#ifndef FEWCAST_RESULT_CALIBRATION_FIT_H
#define FEWCAST_RESULT_CALIBRATION_FIT_H

#include "estimate/calibration.h"

/* Adds to each classifier's `calibration` the arrays that the `served` estimators need. The
 * result's estimators are those of them without a calibrator, in the same order and without "+cal".
 */
fewcast_status fewcast_calibration_fit(const char *result_path, const fewcast_estimators *served,
                                       fewcast_calibration *calibration, fewcast_error *err);

#endif
