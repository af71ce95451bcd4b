/* The learning curve: how the accuracy grows with more shots, and what it takes to meet a target.
 */
#ifndef FEWCAST_ESTIMATE_FEWCAST_CURVE_H
#define FEWCAST_ESTIMATE_FEWCAST_CURVE_H

#include "estimate/fewcast/model.h"

/* Read it through the functions below. */
typedef struct fewcast_curve {
    size_t ways;
    const uint32_t *shots; /* a group of near-copies counts as one */
    double accuracy;       /* with the shots there are */
    double ceiling;        /* with unlimited shots; NaN when there is no curve */
    fewcast_half_widths widths;
    fewcast_growth growth;
    double limit;     /* every interval starts here or lower */
    bool near_chance; /* the shots cannot be told from chance, so there is no advice */
} fewcast_curve;

/* The accuracy once every class has at least `shots`, which may be infinite. It never falls. NaN
 * without a curve. */
double fewcast_curve_accuracy(const fewcast_curve *curve, double shots);
/* The same with its 90 % interval. */
fewcast_estimate fewcast_curve_estimate(const fewcast_curve *curve, double shots);
/* That the accuracy is then `target` or more. With `shots` 0 that is now, and needs no curve. */
double fewcast_curve_probability(const fewcast_curve *curve, double shots, double target);

/* The fewest shots with which `target` is met with `probability`: the smallest class's when it is
 * met already, infinite when no number is enough, NaN without a curve or near chance. */
double fewcast_curve_shots_with_odds(const fewcast_curve *curve, double target, double probability);
/* The same at even odds, which is where fewcast_curve_accuracy passes `target`. */
double fewcast_curve_shots_for(const fewcast_curve *curve, double target);

/* The labels that give every class `shots`, when each row's class can be picked. */
double fewcast_labels_by_class(const fewcast_curve *curve, double shots);
/* Their expected number when rows come at random, in `shares` that sum to 1 (NULL: equal).
 * Infinite when a class that is short never comes. */
double fewcast_labels_at_random(const fewcast_curve *curve, double shots, const double *shares);

/* The odds at which shots are advised. */
#define FEWCAST_ADVISED_PROBABILITY 0.8

typedef struct fewcast_target_advice {
    double probability;         /* that the present shots meet the target */
    double ceiling_probability; /* that unlimited shots would */
    /* As fewcast_curve_shots_with_odds at FEWCAST_ADVISED_PROBABILITY, and the labels for that. */
    double shots, labels_by_class, labels_at_random;
} fewcast_target_advice;

fewcast_target_advice fewcast_advise_on_target(const fewcast_curve *curve, double target,
                                               const double *shares);

#endif
