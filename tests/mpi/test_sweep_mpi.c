/* fewcast_sweep_mpi inside another MPI program. On three ranks: the last two sweep together while
 * the first does so alone. Writes to the working directory. */
#include <netcdf.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "fewcast/fewcast_mpi.h"

enum { TASKS = 2 * 60 };

static void require(int holds, const char *what) {
    if (holds) return;
    (void)fprintf(stderr, "failed: %s\n", what);
    MPI_Abort(MPI_COMM_WORLD, 1);
}

static int is_set(void *flag) {
    return *(const int *)flag;
}

static int keep_last(const fewcast_progress *progress, void *last) {
    *(fewcast_progress *)last = *progress;
    return 0;
}

static void take_predictions(const char *path, float values[TASKS]) {
    int file = 0;
    int variable = 0;
    require(!nc_open(path, NC_NOWRITE, &file) &&
                !nc_inq_varid(file, "predicted_accuracy", &variable) &&
                !nc_get_var_float(file, variable, values) && !nc_close(file) && !unlink(path),
            path);
}

static fewcast_config *make_job(const char *output, const char *episodes) {
    const char *options[][2] = {{"bank", FEWCAST_SOURCE_DIR "/examples/fashion-resnet18.npz"},
                                {"shots", "2,4"},
                                {"estimators", "paper"},
                                {"force", "yes"},
                                {"output", output},
                                {"episodes", episodes}};
    fewcast_config *config = NULL;
    require(!fewcast_config_create(&config, NULL), "a config");
    for (size_t i = 0; i < sizeof options / sizeof *options; i++)
        require(!fewcast_config_set(config, options[i][0], options[i][1], NULL), options[i][0]);
    return config;
}

static void sweep_together(MPI_Comm pair) {
    int rank = 0;
    MPI_Comm_rank(pair, &rank);
    fewcast_error err;
    fewcast_config *config = make_job("pair.nc", rank ? "61" : "60");
    require(fewcast_sweep_mpi(pair, NULL, config, &err) == FEWCAST_BAD_INPUT &&
                strstr(err.message, "rank 1"),
            "different jobs are refused");
    fewcast_config_free(config);

    /* Long enough that rank 0 cannot finish before rank 1 has polled. */
    config = make_job("stopped.nc", "100000");
    fewcast_config_set_stop(config, is_set, &rank);
    require(fewcast_sweep_mpi(pair, NULL, config, &err) == FEWCAST_STOPPED &&
                strstr(err.message, "tasks saved"),
            "one rank stops all");
    require(rank != 0 || unlink("stopped.nc.journal") == 0, "a stop leaves a journal");
    fewcast_config_free(config);

    /* This receive would take any message of the sweep's, were it sent on the same communicator. */
    int received = -1;
    MPI_Request request;
    MPI_Irecv(&received, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, pair, &request);
    fewcast_progress last = {0};
    config = make_job("pair.nc", "60");
    fewcast_config_set_progress(config, keep_last, &last);
    require(fewcast_sweep_mpi(pair, NULL, config, &err) == FEWCAST_OK, err.message);
    require(rank == 0 ? last.tasks_done == TASKS && last.ranks == 2 : last.tasks == 0,
            "only rank 0 has progress");
    MPI_Send(&rank, 1, MPI_INT, 1 - rank, 0, pair);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    require(received == 1 - rank, "the caller's messages are left alone");
    fewcast_config_free(config);
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    int rank = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm part;
    MPI_Comm_split(MPI_COMM_WORLD, rank > 0, 0, &part);
    fewcast_config *config = make_job("alone.nc", "60");
    if (rank == 0)
        require(fewcast_sweep(NULL, config, NULL) == FEWCAST_OK, "a sweep alone");
    else
        sweep_together(part);
    fewcast_config_free(config);
    MPI_Barrier(MPI_COMM_WORLD);
    float alone[TASKS] = {0};
    float together[TASKS] = {0};
    if (rank == 0) take_predictions("alone.nc", alone);
    if (rank == 0) take_predictions("pair.nc", together);
    for (size_t i = 0; rank == 0 && i < TASKS; i++)
        require(alone[i] > 0 && alone[i] == together[i], "two ranks give the values of one");
    MPI_Comm_free(&part);
    MPI_Finalize();
    return 0;
}
