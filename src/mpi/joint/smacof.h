/* SMACOF against a distributed matrix of target distances. */
#ifndef FEWCAST_MPI_JOINT_SMACOF_H
#define FEWCAST_MPI_JOINT_SMACOF_H

#include "mpi/joint/matrix.h"

/* Collective. Moves the centred `points` (order x width) until the method's rule stops it.
 * Points within the squared distance `coincident` exert no force on each other. */
fewcast_status fewcast_joint_smacof(const fewcast_distributed *targets, double *points,
                                    size_t width, double coincident, fewcast_arena *arena,
                                    fewcast_error *err);

#endif
