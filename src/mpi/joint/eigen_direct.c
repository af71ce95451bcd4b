#include <limits.h>
#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "kernels/linalg.h"
#include "mpi/joint/eigen.h"
#include "mpi/joint/scalapack.h"

/* Of the matrix's norm. Rounding leaves 1e-13 or so, and a wrong vector about 1. */
static const double LARGEST_RESIDUAL = 1e-8;

typedef struct workspace {
    double *a, *z, *values, *work;
    int *indices;
    int work_size, index_size;
} workspace;

/* Divide and conquer: pdsyevr is quicker, but fails on repeated eigenvalues. */
static fewcast_status call_pdsyevd(const fewcast_distributed *matrix, workspace *space,
                                   fewcast_error *err) {
    const int order = (int)matrix->order;
    const int one = 1;
    int info = 0;
    pdsyevd_("V", "L", &order, space->a, &one, &one, matrix->descriptor, space->values, space->z,
             &one, &one, matrix->descriptor, space->work, &space->work_size, space->indices,
             &space->index_size, &info, 1, 1);
    fewcast_status status = FEWCAST_OK;
    if (info != 0)
        status =
            fewcast_fail(err, FEWCAST_FAILED,
                         "ScaLAPACK's pdsyevd failed on a matrix of order %d (%d)", order, info);
    return fewcast_grid_check(matrix->grid, status, err);
}

/* Sizes the workspace, and copies the matrix into it. */
static fewcast_status take_workspace(const fewcast_distributed *matrix, fewcast_arena *arena,
                                     workspace *space, fewcast_error *err) {
    size_t entries = fewcast_max(matrix->rows.count, 1) * (matrix->columns.count + 1);
    double work[1] = {0};
    int indices[1] = {0};
    *space = (workspace){.work = work, .indices = indices, .work_size = -1, .index_size = -1};
    space->a = fewcast_arena_take(arena, entries, sizeof *space->a);
    space->z = fewcast_arena_take(arena, entries, sizeof *space->z);
    space->values = fewcast_arena_take(arena, matrix->order, sizeof *space->values);
    fewcast_status status =
        fewcast_grid_allocated(matrix->grid, space->a && space->z && space->values, err);
    if (status == FEWCAST_OK) status = call_pdsyevd(matrix, space, err);
    space->work = NULL;
    space->indices = NULL;
    if (status != FEWCAST_OK) return status;

    /* The query leaves out room that pdormtr needs when the matrix is a few blocks wide, and the
     * vectors are then wrong without an error. */
    double size = work[0];
    MPI_Allreduce(MPI_IN_PLACE, &size, 1, MPI_DOUBLE, MPI_MAX, matrix->grid->ranks);
    size += 2.0 * (FEWCAST_MATRIX_BLOCK + 1) * (double)(matrix->order + FEWCAST_MATRIX_BLOCK);
    if (2 * entries > INT_MAX || size > INT_MAX)
        status = fewcast_fail(err, FEWCAST_FAILED,
                              "a matrix of order %zu is past ScaLAPACK's 32-bit sizes on %zu "
                              "ranks; use more ranks",
                              matrix->order, matrix->grid->size);
    status = fewcast_grid_check(matrix->grid, status, err);
    if (status != FEWCAST_OK) return status;
    memcpy(space->a, matrix->values, matrix->rows.count * matrix->columns.count * sizeof *space->a);
    space->work_size = (int)size;
    space->index_size = indices[0];
    space->work = fewcast_arena_take(arena, (size_t)space->work_size, sizeof *space->work);
    space->indices = fewcast_arena_take(arena, (size_t)space->index_size, sizeof *space->indices);
    return fewcast_grid_allocated(matrix->grid, space->work && space->indices, err);
}

/* ScaLAPACK puts the smallest first. */
static void collect(const fewcast_distributed *matrix, const workspace *space,
                    const fewcast_eigenpairs *pairs) {
    size_t count = pairs->count;
    size_t rows = matrix->rows.count;
    memset(pairs->vectors, 0, matrix->order * count * sizeof *pairs->vectors);
    for (size_t j = 0; j < matrix->columns.count; j++) {
        size_t place = matrix->order - 1 - matrix->columns.indices[j];
        if (place >= count) continue;
        double *column = pairs->vectors + place;
        for (size_t i = 0; i < rows; i++)
            column[matrix->rows.indices[i] * count] = space->z[j * rows + i];
    }
    fewcast_grid_sum(matrix->grid, pairs->vectors, matrix->order * count);
    for (size_t t = 0; t < count; t++)
        pairs->values[t] = space->values[matrix->order - 1 - t];
    fewcast_grid_broadcast(matrix->grid, pairs->values, count);
}

/* |A V - V values| / |A| and |V'V - I| together, in the Frobenius norm. */
static fewcast_status measure_residual(const fewcast_distributed *matrix,
                                       const fewcast_eigenpairs *pairs, double *residual,
                                       fewcast_arena *arena, fewcast_error *err) {
    size_t count = pairs->count;
    double *images = fewcast_arena_take(arena, matrix->order * count, sizeof *images);
    double *overlaps = fewcast_arena_take(arena, count * count, sizeof *overlaps);
    fewcast_status status = fewcast_grid_allocated(matrix->grid, images && overlaps, err);
    if (status == FEWCAST_OK)
        status = fewcast_distributed_multiply(matrix, pairs->vectors, count, images, arena, err);
    if (status != FEWCAST_OK) return status;

    fewcast_share share = fewcast_grid_share(matrix->grid, matrix->order);
    const double *mine = pairs->vectors + share.first * count;
    fewcast_dgemm(FEWCAST_AT_B, count, count, share.count, mine, count, mine, count, overlaps,
                  count);
    fewcast_grid_sum(matrix->grid, overlaps, count * count);
    double misfit = 0;
    double skew = 0;
    for (size_t i = 0; i < matrix->order * count; i++) {
        double error = images[i] - pairs->values[i % count] * pairs->vectors[i];
        misfit += error * error;
    }
    for (size_t i = 0; i < count * count; i++) {
        double error = overlaps[i] - (i % (count + 1) == 0);
        skew += error * error;
    }
    double squares = fewcast_distributed_squares(matrix);
    *residual = sqrt((squares > 0 ? misfit / squares : misfit) + skew);
    return FEWCAST_OK;
}

fewcast_status fewcast_eigen_direct(const fewcast_distributed *matrix,
                                    const fewcast_eigenpairs *pairs, fewcast_arena *arena,
                                    fewcast_error *err) {
    double residual = 0;
    fewcast_arena_mark mark = fewcast_arena_here(arena);
    workspace space;
    fewcast_status status = take_workspace(matrix, arena, &space, err);
    if (status == FEWCAST_OK) status = call_pdsyevd(matrix, &space, err);
    if (status == FEWCAST_OK) collect(matrix, &space, pairs);
    fewcast_arena_rewind(arena, mark);
    if (status == FEWCAST_OK) status = measure_residual(matrix, pairs, &residual, arena, err);
    fewcast_arena_rewind(arena, mark);
    if (status != FEWCAST_OK) return status;
    if (!(residual <= LARGEST_RESIDUAL))
        status = fewcast_fail(err, FEWCAST_FAILED,
                              "ScaLAPACK's eigenvectors of a matrix of order %zu are wrong "
                              "(residual %.1e); try --solver local or another ScaLAPACK",
                              matrix->order, residual);
    return fewcast_grid_check(matrix->grid, status, err);
}

fewcast_status fewcast_eigen_small(const fewcast_grid *grid, size_t order, double *matrix,
                                   double *values, fewcast_arena *arena, fewcast_error *err) {
    fewcast_status status = FEWCAST_OK;
    if (grid->rank == 0) status = fewcast_eigen(order, matrix, values, arena, err);
    status = fewcast_grid_check(grid, status, err);
    if (status != FEWCAST_OK) return status;
    fewcast_grid_broadcast(grid, matrix, order * order);
    fewcast_grid_broadcast(grid, values, order);
    return FEWCAST_OK;
}
