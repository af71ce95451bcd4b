#include "mpi/joint/matrix.h"

#include <string.h>

#include "base/memory.h"
#include "kernels/linalg.h"
#include "mpi/joint/scalapack.h"

static fewcast_held held_by(size_t order, int place, int places, fewcast_arena *arena) {
    fewcast_held held = {.indices = fewcast_arena_take(arena, order, sizeof *held.indices)};
    for (size_t i = 0; held.indices && i < order; i++)
        if (i / FEWCAST_MATRIX_BLOCK % (size_t)places == (size_t)place)
            held.indices[held.count++] = (uint32_t)i;
    return held;
}

fewcast_status fewcast_distributed_create(const fewcast_grid *grid, size_t order,
                                          fewcast_arena *arena, fewcast_distributed *out,
                                          fewcast_error *err) {
    *out = (fewcast_distributed){.grid = grid, .order = order};
    out->rows = held_by(order, grid->row, grid->rows, arena);
    out->columns = held_by(order, grid->column, grid->columns, arena);
    size_t stride = fewcast_max(out->rows.count, 1);
    out->values = fewcast_arena_take(arena, stride * (out->columns.count + 1), sizeof(double));

    const int size = (int)order;
    const int block = FEWCAST_MATRIX_BLOCK;
    const int origin = 0;
    int info = 0;
    fewcast_status status =
        fewcast_grid_allocated(grid, out->rows.indices && out->columns.indices && out->values, err);
    if (status != FEWCAST_OK) return status;
    descinit_(out->descriptor, &size, &size, &block, &block, &origin, &origin, &grid->context,
              &(int){(int)stride}, &info);
    if (info != 0)
        status = fewcast_fail(err, FEWCAST_FAILED, "ScaLAPACK refused a matrix of order %zu (%d)",
                              order, info);
    return fewcast_grid_check(grid, status, err);
}

/* Copies the listed rows of `tall` next to each other. */
static void pick_rows(const double *tall, size_t width, fewcast_held rows, double *out) {
    for (size_t i = 0; i < rows.count; i++)
        memcpy(out + i * width, tall + rows.indices[i] * width, width * sizeof *out);
}

fewcast_held fewcast_distributed_panel(const fewcast_distributed *matrix, size_t first) {
    return (fewcast_held){fewcast_min(matrix->columns.count - first, FEWCAST_PANEL),
                          matrix->columns.indices + first};
}

fewcast_status fewcast_distributed_set_products(fewcast_distributed *matrix, const double *tall,
                                                size_t width, fewcast_arena *arena,
                                                fewcast_error *err) {
    size_t rows = matrix->rows.count;
    fewcast_arena_mark mark = fewcast_arena_here(arena);
    double *picked = fewcast_arena_take(arena, rows * width, sizeof *picked);
    double *across = fewcast_arena_take(arena, FEWCAST_PANEL * width, sizeof *across);
    fewcast_status status = fewcast_grid_allocated(matrix->grid, picked && across, err);
    if (status != FEWCAST_OK) goto done;
    pick_rows(tall, width, matrix->rows, picked);
    for (size_t first = 0; first < matrix->columns.count; first += FEWCAST_PANEL) {
        fewcast_held panel = fewcast_distributed_panel(matrix, first);
        pick_rows(tall, width, panel, across);
        fewcast_dgemm(FEWCAST_A_BT, panel.count, rows, width, across, width, picked, width,
                      matrix->values + first * rows, rows);
    }
done:
    fewcast_arena_rewind(arena, mark);
    return status;
}

fewcast_status fewcast_distributed_multiply(const fewcast_distributed *matrix, const double *tall,
                                            size_t width, double *out, fewcast_arena *arena,
                                            fewcast_error *err) {
    size_t rows = matrix->rows.count;
    fewcast_arena_mark mark = fewcast_arena_here(arena);
    double *picked = fewcast_arena_take(arena, rows * width, sizeof *picked);
    double *product = fewcast_arena_take(arena, matrix->columns.count * width, sizeof *product);
    fewcast_status status = fewcast_grid_allocated(matrix->grid, picked && product, err);
    if (status != FEWCAST_OK) goto done;
    pick_rows(tall, width, matrix->rows, picked);
    fewcast_dgemm(FEWCAST_A_B, matrix->columns.count, width, rows, matrix->values, rows, picked,
                  width, product, width);
    memset(out, 0, matrix->order * width * sizeof *out);
    for (size_t j = 0; j < matrix->columns.count; j++)
        memcpy(out + matrix->columns.indices[j] * width, product + j * width, width * sizeof *out);
    fewcast_grid_sum(matrix->grid, out, matrix->order * width);
done:
    fewcast_arena_rewind(arena, mark);
    return status;
}

double fewcast_distributed_squares(const fewcast_distributed *matrix) {
    double sum = 0;
    for (size_t i = 0; i < matrix->rows.count * matrix->columns.count; i++)
        sum += matrix->values[i] * matrix->values[i];
    fewcast_grid_sum(matrix->grid, &sum, 1);
    return sum;
}

double fewcast_distributed_largest(const fewcast_distributed *matrix) {
    double largest = 0;
#pragma omp simd reduction(max : largest)
    for (size_t i = 0; i < matrix->rows.count * matrix->columns.count; i++)
        largest = matrix->values[i] > largest ? matrix->values[i] : largest;
    MPI_Allreduce(MPI_IN_PLACE, &largest, 1, MPI_DOUBLE, MPI_MAX, matrix->grid->ranks);
    return largest;
}
