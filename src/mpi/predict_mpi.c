/* Rank 0 predicts. When it comes to Gaussian models that outgrow it, it calls on the others. */
#include "fewcast/fewcast_mpi.h"

#include <stdlib.h>
#include <time.h>

#include "api/handles.h"
#include "base/memory.h"
#include "mpi/joint/team.h"
#include "mpi/session.h"

/* What rank 0 tells the others: a task to solve, or with no pool that it has finished. */
typedef struct {
    size_t pool_bytes;
    uint64_t seed, draws;
    fewcast_mds mds;
    fewcast_gaussians gaussians;
} summons;

typedef struct {
    MPI_Comm ranks;
    const fewcast_config *config;
} leader;

static void broadcast(MPI_Comm ranks, void *data, size_t bytes) {
    enum { PIECE = 1 << 30 };
    for (size_t done = 0; done < bytes; done += PIECE)
        MPI_Bcast((char *)data + done, (int)fewcast_min(PIECE, bytes - done), MPI_BYTE, 0, ranks);
}

/* The others wait asleep, where MPI would spin on cores that rank 0 may need. */
static void pass_summons(MPI_Comm ranks, summons *call) {
    MPI_Request request;
    MPI_Ibcast(call, sizeof *call, MPI_BYTE, 0, ranks, &request);
    for (int arrived = 0; !arrived; nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL))
        MPI_Request_get_status(request, &arrived, MPI_STATUS_IGNORE);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static fewcast_status solve_together(MPI_Comm ranks, fewcast_task *task, fewcast_error *err) {
    fewcast_team *team = NULL;
    fewcast_status status = fewcast_team_create(ranks, &team, err);
    if (status == FEWCAST_OK) status = team->solve(team->context, task, err);
    fewcast_team_free(team);
    return status;
}

static fewcast_status lead(void *context, fewcast_task *task, fewcast_error *err) {
    const leader *self = context;
    const fewcast_pool *pool = task->pool;
    fewcast_text packed = {0};
    fewcast_pool_pack(pool, &packed);
    fewcast_status status = packed.failed ? fewcast_out_of_memory(err) : FEWCAST_OK;
    if (status == FEWCAST_OK) {
        pass_summons(self->ranks, &(summons){packed.length, self->config->seed, self->config->draws,
                                             task->mds, task->gaussians});
        status = fewcast_mpi_agree_among(self->ranks, FEWCAST_OK, err);
    }
    if (status == FEWCAST_OK) {
        broadcast(self->ranks, packed.data, packed.length);
        status = fewcast_mpi_agree_among(self->ranks, FEWCAST_OK, err);
    }
    fewcast_text_free(&packed);
    if (status != FEWCAST_OK) return status;
    broadcast(self->ranks, pool->values, pool->rows * pool->dimensions * sizeof(float));
    return solve_together(self->ranks, task, err);
}

static fewcast_status prepare_pool(const void *packed, uint64_t seed, fewcast_arena *arena,
                                   fewcast_pool **pool, fewcast_episode *episode,
                                   fewcast_error *err) {
    fewcast_status status = fewcast_pool_unpack(packed, pool, err);
    if (status != FEWCAST_OK) return status;
    (*pool)->values = fewcast_arena_take(arena, (*pool)->rows * (*pool)->dimensions, sizeof(float));
    if (!(*pool)->values) return fewcast_out_of_memory(err);
    return fewcast_episode_of_pool(*pool, seed, arena, episode, err);
}

/* Mirrors `lead`, call for call. Rank 0 learns of any failure, and reports it. */
static void follow(MPI_Comm ranks, const summons *call, fewcast_error *err) {
    fewcast_arena arena = {0};
    fewcast_pool *pool = NULL;
    fewcast_episode episode = {0};
    void *packed = fewcast_arena_take(&arena, call->pool_bytes, 1);
    fewcast_status status = packed ? FEWCAST_OK : fewcast_out_of_memory(err);
    status = fewcast_mpi_agree_among(ranks, status, err);
    if (status == FEWCAST_OK) {
        broadcast(ranks, packed, call->pool_bytes);
        status = prepare_pool(packed, call->seed, &arena, &pool, &episode, err);
        status = fewcast_mpi_agree_among(ranks, status, err);
    }
    if (status == FEWCAST_OK && pool) {
        broadcast(ranks, pool->values, pool->rows * pool->dimensions * sizeof(float));
        fewcast_integrator integrator = {0};
        fewcast_integrator_begin(&integrator, &episode.stream, episode.ways, call->draws);
        fewcast_task task = {.pool = pool,
                             .episode = &episode,
                             .mds = call->mds,
                             .integrator = &integrator,
                             .arena = &arena,
                             .gaussians = call->gaussians};
        (void)solve_together(ranks, &task, err);
        fewcast_integrator_free(&integrator);
    }
    fewcast_pool_free(pool);
    fewcast_arena_free(&arena);
}

fewcast_status fewcast_predict_mpi(MPI_Comm ranks, const fewcast_features *support,
                                   const fewcast_config *config, fewcast_prediction **out,
                                   fewcast_error *err) {
    *out = NULL;
    int rank = 0;
    MPI_Comm_rank(ranks, &rank);
    fewcast_status status = FEWCAST_OK;
    summons call = {0};
    if (rank == 0) {
        fewcast_config settings = fewcast_config_view(config);
        leader self = {ranks, &settings};
        settings.solve = lead;
        settings.solve_context = &self;
        status = fewcast_predict(support, &settings, out, err);
        pass_summons(ranks, &call);
    } else {
        for (pass_summons(ranks, &call); call.pool_bytes > 0; pass_summons(ranks, &call))
            follow(ranks, &call, err);
    }
    return fewcast_mpi_agree_among(ranks, status, err);
}
