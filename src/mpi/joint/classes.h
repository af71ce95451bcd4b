/* What the Gaussian estimators need of a support set, in memory that grows with ways x dimensions.
 * Every rank holds all of it, in the pool's scale. */
#ifndef FEWCAST_MPI_JOINT_CLASSES_H
#define FEWCAST_MPI_JOINT_CLASSES_H

#include "mpi/joint/grid.h"

typedef struct fewcast_classes {
    const fewcast_task *task;
    size_t ways, features;
    const uint32_t *shots;
    uint32_t fewest_shots, most_shots;
    double *origin;  /* the mean of the means */
    double *means;   /* ways x features, less `origin` */
    double *norms;   /* of the means, squared */
    double rounding; /* products this close are equal */
    double *traces;  /* trace(S_c); a one-shot class has the others' mean */

    size_t dimensions; /* p, of the span of the means; may be 0 */
    double *basis;     /* p x features: its principal axes */
    double *projected; /* ways x p: the means on those axes */
    double *variances; /* trace(C_c) / p, borrowed likewise */
    double shared_variance;
} fewcast_classes;

/* Collective. The arrays are taken from `arena`. Some class must have two shots. */
fewcast_status fewcast_classes_describe(const fewcast_grid *grid, const fewcast_task *task,
                                        fewcast_arena *arena, fewcast_classes *out,
                                        fewcast_error *err);

/* Writes the shots of `count` classes from `first`, less their means, as rows of p values. False
 * when out of memory. */
bool fewcast_classes_residuals(const fewcast_classes *classes, size_t first, size_t count,
                               double *out, fewcast_arena *arena);

/* Collective. Writes the p x p covariance that one-shot classes borrow. */
fewcast_status fewcast_classes_pooled(const fewcast_grid *grid, const fewcast_classes *classes,
                                      double *out, fewcast_arena *arena, fewcast_error *err);

#endif
