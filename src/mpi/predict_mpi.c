/* Rank 0 predicts. When it comes to Gaussian models that outgrow it, all ranks solve them. */
#include "fewcast/fewcast_mpi.h"

#include <time.h>

#include "api/handles.h"
#include "mpi/joint/team.h"
#include "mpi/session.h"

/* What rank 0 tells the others: a task to solve, or with no ways that it has finished. */
typedef struct {
    size_t ways, rows, dimensions;
    double scale;
    fewcast_stream stream;
    uint64_t draws;
    fewcast_mds mds;
    fewcast_gaussians gaussians;
} request;

typedef struct {
    MPI_Comm ranks;
    const fewcast_config *config;
} leader;

/* The others wait asleep, where MPI would spin on cores that rank 0 may need. */
static void pass_request(MPI_Comm ranks, request *call) {
    MPI_Request pending;
    MPI_Ibcast(call, sizeof *call, MPI_BYTE, 0, ranks, &pending);
    for (int arrived = 0; !arrived; nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL))
        MPI_Request_get_status(pending, &arrived, MPI_STATUS_IGNORE);
    MPI_Wait(&pending, MPI_STATUS_IGNORE);
}

/* A prediction's shots are all the rows of its pool, in order. Rank 0 only reads the arrays. */
static fewcast_status share_and_solve(MPI_Comm ranks, const request *call, fewcast_task *task,
                                      bool allocated, fewcast_error *err) {
    const fewcast_support_set *set = task->set;
    fewcast_status status =
        fewcast_mpi_agree_among(ranks, allocated ? FEWCAST_OK : fewcast_out_of_memory(err), err);
    if (status != FEWCAST_OK) return status;
    fewcast_broadcast(ranks, (void *)set->shots, call->ways * sizeof *set->shots);
    fewcast_broadcast(ranks, (void *)set->start, (call->ways + 1) * sizeof *set->start);
    fewcast_broadcast(ranks, (void *)set->rows, call->rows * sizeof *set->rows);
    fewcast_broadcast(ranks, (void *)set->vectors.values,
                      call->rows * call->dimensions * sizeof(float));
    fewcast_team *team = NULL;
    status = fewcast_team_create(ranks, &team, err);
    if (status == FEWCAST_OK) status = team->solve(team->context, task, err);
    fewcast_team_free(team);
    return status;
}

static fewcast_status lead(void *context, fewcast_task *task, fewcast_error *err) {
    const leader *self = context;
    const fewcast_support_set *set = task->set;
    request call = {set->ways,          set->start[set->ways],    set->vectors.dimensions,
                    set->vectors.scale, task->integrator->stream, self->config->job.draws,
                    task->mds,          task->gaussians};
    pass_request(self->ranks, &call);
    return share_and_solve(self->ranks, &call, task, true, err);
}

/* Rank 0 learns of any failure, and reports it. */
static void follow(MPI_Comm ranks, const request *call, fewcast_error *err) {
    fewcast_arena arena = {0};
    const fewcast_support_set set = {
        .vectors = {.values =
                        fewcast_arena_take(&arena, call->rows * call->dimensions, sizeof(float)),
                    .dimensions = call->dimensions,
                    .scale = call->scale},
        .ways = call->ways,
        .steps = 1,
        .shots = fewcast_arena_take(&arena, call->ways, sizeof(uint32_t)),
        .rows = fewcast_arena_take(&arena, call->rows, sizeof(uint32_t)),
        .start = fewcast_arena_take(&arena, call->ways + 1, sizeof(uint32_t)),
    };
    fewcast_integrator integrator = {0};
    fewcast_integrator_begin(&integrator, &call->stream, call->ways, call->draws);
    fewcast_task task = {.set = &set,
                         .mds = call->mds,
                         .integrator = &integrator,
                         .arena = &arena,
                         .gaussians = call->gaussians};
    (void)share_and_solve(ranks, call, &task,
                          set.vectors.values && set.shots && set.rows && set.start, err);
    fewcast_integrator_free(&integrator);
    fewcast_arena_free(&arena);
}

fewcast_status fewcast_predict_mpi(MPI_Comm ranks, const fewcast_features *support,
                                   const fewcast_config *config, fewcast_prediction **out,
                                   fewcast_error *err) {
    *out = NULL;
    int rank = 0;
    MPI_Comm_rank(ranks, &rank);
    fewcast_status status = FEWCAST_OK;
    request call = {0};
    if (rank == 0) {
        fewcast_config settings = fewcast_config_view(config);
        leader self = {ranks, &settings};
        settings.solve = lead;
        settings.solve_context = &self;
        status = fewcast_predict(support, &settings, out, err);
        pass_request(ranks, &call);
    } else {
        for (pass_request(ranks, &call); call.ways > 0; pass_request(ranks, &call))
            follow(ranks, &call, err);
    }
    return fewcast_mpi_agree_among(ranks, status, err);
}
