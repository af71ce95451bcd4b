/* The share of each class's Gaussian that lies in the cell of its own point. */
#ifndef FEWCAST_ESTIMATE_GAUSSIAN_SHARES_H
#define FEWCAST_ESTIMATE_GAUSSIAN_SHARES_H

#include "estimate/task.h"

typedef struct fewcast_layout {
    size_t ways, dimensions;
    const double *points;    /* ways x dimensions */
    double coincident;       /* points this close, squared, share their score */
    const uint32_t *classes; /* NULL, or the class of each point, when they are a selection */
} fewcast_layout;

/* `points` are centred. */
fewcast_layout fewcast_layout_of(size_t ways, size_t dimensions, const double *points);

/* The share of a class's draws that stay nearest to its point, for each spread. A draw is the
 * point plus spread x z, or plus spread x factor' z given a `factor` of rank x dimensions. */
fewcast_status fewcast_class_shares(fewcast_integrator *integrator, const fewcast_layout *layout,
                                    size_t class_index, const double *factor, size_t rank,
                                    const double *spreads, size_t spread_count, double *shares,
                                    fewcast_arena *arena, fewcast_error *err);

/* Writes such a factor of a `covariance`, which is spoilt and whose diagonal has the mean
 * `variance`. Returns its rank. */
size_t fewcast_factor_covariance(size_t dimensions, double *covariance, double variance,
                                 double *factor);

/* These add every class's share to the sums, and need the task's subspace. `wanted` and `sums`
 * have a place for each covariance. */
fewcast_status fewcast_sum_round_shares(fewcast_task *task, const fewcast_layout *layout,
                                        const bool *wanted, double *sums, fewcast_error *err);
fewcast_status fewcast_sum_full_shares(fewcast_task *task, const fewcast_layout *layout,
                                       double *sum, fewcast_error *err);

#endif
