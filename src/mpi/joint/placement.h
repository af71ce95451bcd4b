/* From corrected distances between classes to points. */
#ifndef FEWCAST_MPI_JOINT_PLACEMENT_H
#define FEWCAST_MPI_JOINT_PLACEMENT_H

#include "mpi/joint/classes.h"

/* Collective. Writes ways x p centred `points` on every rank, by the task's kind of MDS. They are
 * turned onto the projected means only if `aligned`. */
fewcast_status fewcast_joint_place(const fewcast_grid *grid, const fewcast_classes *classes,
                                   fewcast_distance distance, bool aligned, double *points,
                                   fewcast_arena *arena, fewcast_error *err);

#endif
