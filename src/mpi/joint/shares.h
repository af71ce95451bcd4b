/* The Monte Carlo step, split between the ranks by class. */
#ifndef FEWCAST_MPI_JOINT_SHARES_H
#define FEWCAST_MPI_JOINT_SHARES_H

#include "mpi/joint/classes.h"

/* Collective. For each `wanted` covariance, writes the mean share of a class's draws that stay
 * nearest to its own of the centred `points` (ways x p). */
fewcast_status fewcast_joint_accuracies(const fewcast_grid *grid, const fewcast_classes *classes,
                                        const double *points,
                                        const bool wanted[FEWCAST_COVARIANCES],
                                        double accuracies[FEWCAST_COVARIANCES],
                                        fewcast_arena *arena, fewcast_error *err);

#endif
