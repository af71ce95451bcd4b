/* The 90 % interval. */
#ifndef FEWCAST_ESTIMATE_FEWCAST_INTERVAL_H
#define FEWCAST_ESTIMATE_FEWCAST_INTERVAL_H

#include "estimate/estimator.h"

/* How far the interval reaches from the estimate, on the scale of fewcast_angle. */
typedef struct fewcast_reach {
    double below, above;
} fewcast_reach;

/* `noise` is the variance that counting a limited number of queries adds to the angle. */
fewcast_estimate fewcast_with_interval(double accuracy, fewcast_reach reach, double noise);

#endif
