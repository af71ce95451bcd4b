/* How many of a class's held-out shots are labelled correctly, counted sharply and softly. */
#ifndef FEWCAST_ESTIMATE_FEWCAST_COUNTS_H
#define FEWCAST_ESTIMATE_FEWCAST_COUNTS_H

#include <stddef.h>

#include "estimate/fewcast/scalar.h"

typedef struct fewcast_shot_counts {
    double right, smoothed, blurred; /* positive margins; through a narrow and a wide logistic */
    double sum, squares, worst;      /* of the margins */
} fewcast_shot_counts;

/* The logistic narrows as the shots grow, so that the soft counts tend to the plain one. */
static inline float fewcast_sharpness(double shots) {
    return 1.25F * cbrtf((float)shots);
}

/* `margins` are in standard deviations. */
static inline fewcast_shot_counts fewcast_count_margins(const double *margins, size_t shots) {
    float sharpness = fewcast_sharpness((double)shots);
    fewcast_shot_counts counts = {.worst = INFINITY};
    for (size_t i = 0; i < shots; i++) {
        double z = fewcast_at_least(margins[i], -6);
        double odds = expf((float)fewcast_clamp(-sharpness * z, -60, 60));
        counts.right += z > 0;
        counts.smoothed += 1 / (1 + odds * odds);
        counts.blurred += 1 / (1 + odds);
        counts.sum += z;
        counts.squares += z * z;
        counts.worst = fewcast_at_most(counts.worst, z);
    }
    return counts;
}

/* The logit of a count with `weight` shots of the modelled share added, which keeps it finite. */
static inline double fewcast_eased_logit(double right, double shots, double modelled,
                                         double weight) {
    return fewcast_logit(fewcast_at_most((right + weight * modelled) / (shots + weight), 1));
}

#endif
