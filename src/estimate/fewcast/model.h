/* What a fitted model says of a task, before any calibration, priors or limits on its intervals. */
#ifndef FEWCAST_ESTIMATE_FEWCAST_MODEL_H
#define FEWCAST_ESTIMATE_FEWCAST_MODEL_H

#include "estimate/fewcast/interval.h"

/* How the accuracy grows with the shots. */
typedef struct fewcast_growth {
    double gain;         /* in logits, from unlimited shots; NaN when there is no curve */
    double balance_gain; /* in logits, from giving every class as many shots as the largest */
    double convergence;  /* how much of `gain` comes late */
    fewcast_half_widths widths; /* of the interval at unlimited shots */
} fewcast_growth;

/* Classes weigh equally, and intervals are for unlimited queries. All is NaN without an answer. */
typedef struct fewcast_model_output {
    double accuracy; /* the mean of per_class */
    fewcast_half_widths widths;
    double *per_class;                 /* ways */
    fewcast_half_widths *class_widths; /* ways */
    fewcast_growth growth;
    /* NULL, or ways x ways: row c is in proportion to where the errors of class c go. */
    double *errors;
    /* NULL, or ways: the estimated class shares of the unlabelled rows. */
    double *shares;
    /* The probability that a class is labelled correctly is known from this many labels or rows.
     * 0 stands for the shots' own count. It sets the narrowest interval. */
    double count;
} fewcast_model_output;

#endif
