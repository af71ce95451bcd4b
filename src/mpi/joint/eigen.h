/* The largest eigenpairs of a distributed symmetric matrix. Both ways check their residuals. */
#ifndef FEWCAST_MPI_JOINT_EIGEN_H
#define FEWCAST_MPI_JOINT_EIGEN_H

#include "mpi/joint/matrix.h"

/* The caller provides the arrays, which end up whole on every rank. */
typedef struct fewcast_eigenpairs {
    size_t count;
    double *values;  /* largest first */
    double *vectors; /* order x count: one in each column */
} fewcast_eigenpairs;

/* Collective. By ScaLAPACK's reduction to tridiagonal form, on a copy of the matrix. */
fewcast_status fewcast_eigen_direct(const fewcast_distributed *matrix,
                                    const fewcast_eigenpairs *pairs, fewcast_arena *arena,
                                    fewcast_error *err);

/* Collective. For a few pairs of a large matrix, whose span is near that of the columns that
 * pairs->vectors comes with. Pairs whose value is not positive are left inexact. The order must be
 * at least 4 x pairs->count. `*converged` is false when it gave up. */
fewcast_status fewcast_eigen_refine(const fewcast_distributed *matrix,
                                    const fewcast_eigenpairs *pairs, bool *converged,
                                    fewcast_arena *arena, fewcast_error *err);

/* Collective. fewcast_eigen of rank 0's `matrix`, so that all ranks go on with the same vectors
 * whatever their processors. */
fewcast_status fewcast_eigen_small(const fewcast_grid *grid, size_t order, double *matrix,
                                   double *values, fewcast_arena *arena, fewcast_error *err);

#endif
