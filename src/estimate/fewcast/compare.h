/* Which of several forecasts on the same labelled items is best: of classifiers, encoders or
 * preprocessings. A shot that is hard for one is mostly hard for the others, so a difference is
 * known far better than either accuracy. */
#ifndef FEWCAST_ESTIMATE_FEWCAST_COMPARE_H
#define FEWCAST_ESTIMATE_FEWCAST_COMPARE_H

#include "estimate/fewcast/forecast.h"

/* The shots tell two apart when one is the better with this probability. */
#define FEWCAST_DISTINCT_PROBABILITY 0.9

typedef struct fewcast_difference {
    double value, low, high; /* with its 90 % interval; NaN when a forecast is */
    bool distinct;           /* the shots tell the two apart; the interval may still just hold 0 */
    bool paired;             /* false when the shots differ in number, or none can be held out */
    double probability;      /* that the higher forecast is truly the better */
} fewcast_difference;

/* The accuracy of `a` less that of `b`. Shots are paired by their place in their class. */
fewcast_difference fewcast_forecast_difference(const fewcast_forecast *a,
                                               const fewcast_forecast *b);

typedef struct fewcast_recommendation {
    size_t best;   /* the first with the highest forecast; the count when all are NaN */
    bool distinct; /* the shots tell it from every other that has a forecast */
} fewcast_recommendation;

/* Writes `count` leads, unless that is NULL: the accuracy of the best less that of each. */
fewcast_recommendation fewcast_recommend(const fewcast_forecast *const *forecasts, size_t count,
                                         fewcast_difference *leads);

/* The network's inputs from the margins of two forecasts, where class c has shots[c] of them.
 * `priors` may be NULL. False when fewer than three shots are held out in both. */
bool fewcast_describe_pair(const double *a, const double *b, const uint32_t *shots, size_t ways,
                           const double *priors, float inputs[FEWCAST_PAIRED_INPUTS]);

#endif
