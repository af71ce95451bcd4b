/* Scores that are linear in a row of the pool. */
#ifndef FEWCAST_CLASSIFY_LINEAR_H
#define FEWCAST_CLASSIFY_LINEAR_H

#include "classify/queries.h"

/* One of the two kinds of weights is set. */
typedef struct fewcast_linear {
    const fewcast_training *training;
    const double *of_shots; /* ways x shots: on the row's product with each */
    const double *of_axes;  /* ways x dimensions: on the row less `origin` */
    const double *origin;
    double *intercepts;
} fewcast_linear;

/* A classifier's `score`, for a model that is or starts with a fewcast_linear. */
fewcast_status fewcast_linear_score(const void *model, fewcast_queries *queries, double *scores,
                                    fewcast_error *err);

/* For an episode, given the cost of one fit. */
double fewcast_linear_seconds(const fewcast_shape *shape, bool from_gram, double fit_seconds);

#endif
