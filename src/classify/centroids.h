/* A point for each class, which starts as the mean of its shots. All is in double precision, and
 * lies in the training's arena. */
#ifndef FEWCAST_CLASSIFY_CENTROIDS_H
#define FEWCAST_CLASSIFY_CENTROIDS_H

#include "classify/queries.h"

typedef struct fewcast_centroids {
    const fewcast_training *training;
    const uint32_t *sizes; /* a class: the shots in its mean */
    const double *origin;  /* among the points */
    double *points;        /* ways x dimensions, less `origin`, in the pool's scale */
} fewcast_centroids;

fewcast_status fewcast_centroids_fit(const fewcast_training *training, fewcast_centroids *out,
                                     fewcast_error *err);
/* The means without the shots `held`, and the rows of those. */
fewcast_status fewcast_centroids_without(const fewcast_centroids *means, const uint32_t *held,
                                         size_t count, fewcast_centroids *out,
                                         fewcast_row_list *rows, fewcast_error *err);

/* scores (ways x rows) = -|row - point|^2 / 2, in the features' units. */
fewcast_status fewcast_centroids_score(const fewcast_centroids *centroids,
                                       const fewcast_row_list *rows, double *scores,
                                       fewcast_error *err);

/* For the last two functions. */
double fewcast_centroids_fold_seconds(const fewcast_fit_size *size, double held);

#endif
