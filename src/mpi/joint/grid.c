#include "mpi/joint/grid.h"

#include "base/memory.h"
#include "mpi/joint/scalapack.h"
#include "mpi/session.h"

/* Keeps counts within an int, and MPI's own buffers small. */
enum { MESSAGE_VALUES = 1 << 18 };

fewcast_grid fewcast_grid_open(MPI_Comm ranks) {
    fewcast_grid grid = {0};
    int rank = 0;
    int size = 0;
    MPI_Comm_dup(ranks, &grid.ranks);
    MPI_Comm_rank(grid.ranks, &rank);
    MPI_Comm_size(grid.ranks, &size);
    grid.rank = (size_t)rank;
    grid.size = (size_t)size;

    int rows = 1;
    for (int divisor = 2; divisor * divisor <= size; divisor++)
        if (size % divisor == 0) rows = divisor;
    grid.handle = grid.context = Csys2blacs_handle(grid.ranks);
    Cblacs_gridinit(&grid.context, "R", rows, size / rows);
    Cblacs_gridinfo(grid.context, &grid.rows, &grid.columns, &grid.row, &grid.column);
    return grid;
}

void fewcast_grid_close(fewcast_grid *grid) {
    Cblacs_gridexit(grid->context);
    Cfree_blacs_system_handle(grid->handle);
    MPI_Comm_free(&grid->ranks);
}

fewcast_status fewcast_grid_check(const fewcast_grid *grid, fewcast_status status,
                                  fewcast_error *err) {
    if (status == FEWCAST_OK && grid->poll && grid->poll(grid->poll_context))
        status = fewcast_fail(err, FEWCAST_STOPPED, "stopped");
    return fewcast_mpi_agree_among(grid->ranks, status, err);
}

void fewcast_grid_sum(const fewcast_grid *grid, double *values, size_t count) {
    for (size_t done = 0; done < count; done += MESSAGE_VALUES)
        MPI_Allreduce(MPI_IN_PLACE, values + done, (int)fewcast_min(count - done, MESSAGE_VALUES),
                      MPI_DOUBLE, MPI_SUM, grid->ranks);
}

void fewcast_grid_sum_floats(const fewcast_grid *grid, float *values, size_t count) {
    for (size_t done = 0; done < count; done += MESSAGE_VALUES)
        MPI_Allreduce(MPI_IN_PLACE, values + done, (int)fewcast_min(count - done, MESSAGE_VALUES),
                      MPI_FLOAT, MPI_SUM, grid->ranks);
}

static void broadcast_from(const fewcast_grid *grid, size_t rank, double *values, size_t count) {
    for (size_t done = 0; done < count; done += MESSAGE_VALUES)
        MPI_Bcast(values + done, (int)fewcast_min(count - done, MESSAGE_VALUES), MPI_DOUBLE,
                  (int)rank, grid->ranks);
}

void fewcast_grid_broadcast(const fewcast_grid *grid, double *values, size_t count) {
    broadcast_from(grid, 0, values, count);
}

static fewcast_share share_of(size_t rank, size_t size, size_t count) {
    size_t first = count * rank / size;
    return (fewcast_share){first, count * (rank + 1) / size - first};
}

fewcast_share fewcast_grid_share(const fewcast_grid *grid, size_t count) {
    return share_of(grid->rank, grid->size, count);
}

void fewcast_grid_gather(const fewcast_grid *grid, double *values, size_t rows, size_t width) {
    for (size_t rank = 0; rank < grid->size; rank++) {
        fewcast_share share = share_of(rank, grid->size, rows);
        broadcast_from(grid, rank, values + share.first * width, share.count * width);
    }
}
