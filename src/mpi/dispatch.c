#include "mpi/dispatch.h"

#include <stdlib.h>

#include "mpi/host.h"
#include "mpi/joint/team.h"
#include "mpi/protocol.h"
#include "mpi/session.h"

/* Rank 0 names the first joint block from `from` on that is not saved. */
static uint64_t next_joint_block(const fewcast_dispatch *dispatch, uint64_t from) {
    const fewcast_plan *plan = dispatch->plan;
    uint64_t index = from;
    for (; fewcast_mpi_rank() == 0 && index < plan->block_count; index++) {
        if (fewcast_checkpoint_has(dispatch->checkpoint, index)) continue;
        fewcast_block block = fewcast_plan_block(plan, index);
        if (fewcast_block_group(plan, &block)->joint) break;
    }
    fewcast_broadcast(&index, sizeof index);
    return index;
}

static fewcast_status run_joint_block(const fewcast_dispatch *dispatch, const fewcast_team *team,
                                      uint64_t index, void *record, fewcast_error *err) {
    bool stop = dispatch->poll(dispatch->context);
    fewcast_status status = fewcast_mpi_agree(stop ? FEWCAST_STOPPED : FEWCAST_OK, err);
    if (status != FEWCAST_OK) return status;
    fewcast_block block = fewcast_plan_block(dispatch->plan, index);
    status = fewcast_worker_run(dispatch->worker, &block, team, dispatch->poll, dispatch->context,
                                record, err);
    if (status == FEWCAST_OK && fewcast_mpi_rank() == 0)
        status = fewcast_checkpoint_save(dispatch->checkpoint, index, record, err);
    return fewcast_mpi_agree(status, err);
}

static fewcast_status run_joint_blocks(const fewcast_dispatch *dispatch, fewcast_error *err) {
    fewcast_mpi_start();
    fewcast_team *team = NULL;
    void *record = fewcast_alloc(1, fewcast_plan_most_bytes(dispatch->plan));
    fewcast_status status =
        fewcast_mpi_agree(record ? FEWCAST_OK : fewcast_out_of_memory(err), err);
    if (status == FEWCAST_OK) status = fewcast_team_create(MPI_COMM_WORLD, &team, err);
    if (status == FEWCAST_OK) fewcast_team_set_poll(team, dispatch->poll, dispatch->context);
    for (uint64_t index = 0; status == FEWCAST_OK; index++) {
        index = next_joint_block(dispatch, index);
        if (index == dispatch->plan->block_count) break;
        status = run_joint_block(dispatch, team, index, record, err);
    }
    fewcast_team_free(team);
    free(record);
    return status;
}

fewcast_status fewcast_dispatch_run(fewcast_dispatch *dispatch, fewcast_error *err) {
    bool root = fewcast_mpi_rank() == 0;
    fewcast_status status = root ? fewcast_coordinate(dispatch, err) : fewcast_serve(dispatch, err);
    status = fewcast_mpi_agree(status, err);
    if (status == FEWCAST_OK && fewcast_plan_has_joint(dispatch->plan))
        status = run_joint_blocks(dispatch, err);
    return status;
}
