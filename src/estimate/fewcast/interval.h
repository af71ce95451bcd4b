/* The 90 % interval, its limits, and the probability of a target. */
#ifndef FEWCAST_ESTIMATE_FEWCAST_INTERVAL_H
#define FEWCAST_ESTIMATE_FEWCAST_INTERVAL_H

#include "estimate/estimate.h"

/* How far the interval extends from the estimate, on the scale of fewcast_angle. */
typedef struct fewcast_half_widths {
    double below, above;
} fewcast_half_widths;

/* `noise` is the variance that counting a limited number of queries adds to the angle. */
fewcast_estimate fewcast_with_interval(double accuracy, fewcast_half_widths widths, double noise);

/* The lower end that `count` correct answers out of `count` support (Clopper and Pearson 1934).
 * Errors rarer than that may well have missed every shot, so no interval starts higher. */
double fewcast_count_limit(double count);
/* The lower end for shots that cannot be told from chance. It lies a little under 1 / ways,
 * because a test of a useless classifier falls on either side of that. */
double fewcast_chance_limit(size_t ways, double noise);
/* Moves the interval around `accuracy` until it starts at `limit` or below. */
fewcast_half_widths fewcast_widened_to(fewcast_half_widths widths, double accuracy, double limit);

/* That the true accuracy is `target` or more. Each side of the estimate is half a logistic
 * distribution of the angle, with 5 % beyond the interval's end. */
double fewcast_probability_of(double accuracy, fewcast_half_widths widths, double target);

#endif
