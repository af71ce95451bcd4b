/* A team's ranks as a BLACS process grid, and what they do together. All calls that take a grid
 * are collective, but for fewcast_grid_share. */
#ifndef FEWCAST_MPI_JOINT_GRID_H
#define FEWCAST_MPI_JOINT_GRID_H

#include <mpi.h>

#include "sweep/worker.h"

typedef struct fewcast_grid {
    MPI_Comm ranks;
    size_t rank, size;
    int handle, context;
    int rows, columns, row, column;
    fewcast_poll_fn *poll; /* may be NULL */
    void *poll_context;
} fewcast_grid;

/* As square as the number of ranks allows, on a duplicate of `ranks`. */
fewcast_grid fewcast_grid_open(MPI_Comm ranks);
void fewcast_grid_close(fewcast_grid *grid);

/* Gives every rank the first failure, with its message. Polls too, and may stop them all. */
fewcast_status fewcast_grid_check(const fewcast_grid *grid, fewcast_status status,
                                  fewcast_error *err);

/* Fails on every rank unless all have their memory. */
static inline fewcast_status fewcast_grid_allocated(const fewcast_grid *grid, bool allocated,
                                                    fewcast_error *err) {
    fewcast_status status =
        fewcast_grid_check(grid, allocated ? FEWCAST_OK : fewcast_out_of_memory(err), err);
    return allocated ? status : FEWCAST_NO_MEMORY;
}

void fewcast_grid_sum(const fewcast_grid *grid, double *values, size_t count);
void fewcast_grid_sum_floats(const fewcast_grid *grid, float *values, size_t count);
/* From rank 0. */
void fewcast_grid_broadcast(const fewcast_grid *grid, double *values, size_t count);

typedef struct fewcast_share {
    size_t first, count;
} fewcast_share;

/* This rank's run of `count` items. */
fewcast_share fewcast_grid_share(const fewcast_grid *grid, size_t count);
/* Completes a rows x width array of which each rank has written its share of the rows. */
void fewcast_grid_gather(const fewcast_grid *grid, double *values, size_t rows, size_t width);

#endif
