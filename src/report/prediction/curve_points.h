/* The shots at which a learning curve is shown. */
#ifndef FEWCAST_REPORT_PREDICTION_CURVE_POINTS_H
#define FEWCAST_REPORT_PREDICTION_CURVE_POINTS_H

#include "estimate/fewcast/curve.h"

enum { FEWCAST_MOST_CURVE_POINTS = 48 };

/* They rise from the smallest class's. Returns their number, which is 0 without a curve. */
size_t fewcast_curve_points(const fewcast_curve *curve, double shots[FEWCAST_MOST_CURVE_POINTS]);

#endif
