/* A symmetric matrix spread block-cyclically over a grid, in ScaLAPACK's layout. The tall matrices
 * that meet it are row-major and whole on every rank. */
#ifndef FEWCAST_MPI_JOINT_MATRIX_H
#define FEWCAST_MPI_JOINT_MATRIX_H

#include "mpi/joint/grid.h"

enum { FEWCAST_MATRIX_BLOCK = 32, FEWCAST_PANEL = 256 };

/* The rows or columns that a rank holds, ascending. */
typedef struct fewcast_held {
    size_t count;
    uint32_t *indices;
} fewcast_held;

typedef struct fewcast_distributed {
    const fewcast_grid *grid;
    size_t order;
    fewcast_held rows, columns;
    double *values; /* column j of those held starts at j x rows.count */
    int descriptor[9];
} fewcast_distributed;

/* Collective. The arrays are taken from `arena`; the values are not set. */
fewcast_status fewcast_distributed_create(const fewcast_grid *grid, size_t order,
                                          fewcast_arena *arena, fewcast_distributed *out,
                                          fewcast_error *err);

/* Collective. The matrix becomes tall x tall', with `tall` of order x width. */
fewcast_status fewcast_distributed_set_products(fewcast_distributed *matrix, const double *tall,
                                                size_t width, fewcast_arena *arena,
                                                fewcast_error *err);
/* Collective. out = matrix x tall, both of order x width; `out` may be `tall`. */
fewcast_status fewcast_distributed_multiply(const fewcast_distributed *matrix, const double *tall,
                                            size_t width, double *out, fewcast_arena *arena,
                                            fewcast_error *err);
/* Collective. The sum of the squares of all entries. */
double fewcast_distributed_squares(const fewcast_distributed *matrix);
/* Collective. The largest entry, or 0. */
double fewcast_distributed_largest(const fewcast_distributed *matrix);

/* The columns held from `first` on, as many as keep BLAS at full speed. */
fewcast_held fewcast_distributed_panel(const fewcast_distributed *matrix, size_t first);

#endif
