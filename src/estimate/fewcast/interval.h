/* The 90 % interval. */
#ifndef FEWCAST_ESTIMATE_FEWCAST_INTERVAL_H
#define FEWCAST_ESTIMATE_FEWCAST_INTERVAL_H

#include "estimate/estimate.h"

/* How far the interval extends from the estimate, on the scale of fewcast_angle. */
typedef struct fewcast_half_widths {
    double below, above;
} fewcast_half_widths;

/* `noise` is the variance that counting a limited number of queries adds to the angle. */
fewcast_estimate fewcast_with_interval(double accuracy, fewcast_half_widths widths, double noise);

#endif
