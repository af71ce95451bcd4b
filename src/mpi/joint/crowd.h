/* Round Gaussians among hundreds of rivals that are all within reach. Forming each boundary would
 * cost more than the draws, so plain draws are scored against all the points by one product. */
#ifndef FEWCAST_MPI_JOINT_CROWD_H
#define FEWCAST_MPI_JOINT_CROWD_H

#include "estimate/gaussian/gaussian.h"

typedef struct fewcast_crowd {
    size_t ways, dimensions;
    float *points;
    double closest; /* the least squared distance that single precision resolves */
    float *normals, *scores;
} fewcast_crowd;

/* The arrays are taken from `arena`; false when out of memory. */
bool fewcast_crowd_init(fewcast_crowd *crowd, const fewcast_layout *layout, fewcast_arena *arena);

/* As fewcast_class_shares without a factor. `squared` holds the class's squared distance to each
 * point, and none but its own may be below crowd->closest. */
void fewcast_crowd_shares(const fewcast_crowd *crowd, fewcast_integrator *integrator,
                          size_t class_index, const double *squared, const double *spreads,
                          size_t spread_count, double *shares);

#endif
