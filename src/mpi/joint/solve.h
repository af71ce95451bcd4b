/* The Gaussian estimators of an episode too wide for one rank. */
#ifndef FEWCAST_MPI_JOINT_SOLVE_H
#define FEWCAST_MPI_JOINT_SOLVE_H

#include "mpi/joint/grid.h"

/* Collective. Solves each wanted model of task->gaussians from the features, so that no rank holds
 * a whole matrix of ways x ways. */
fewcast_status fewcast_joint_solve(const fewcast_grid *grid, fewcast_task *task,
                                   fewcast_error *err);

#endif
