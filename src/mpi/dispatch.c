/* First the blocks that one rank computes alone, then those that all compute together. */
#include <stdlib.h>

#include "mpi/joint/team.h"
#include "mpi/protocol.h"

/* Rank 0 names the first joint block from `from` on that is not saved. */
static uint64_t next_joint_block(const fewcast_dispatch *dispatch, uint64_t from) {
    const fewcast_plan *plan = dispatch->run->plan;
    uint64_t index = from;
    for (; dispatch->run->ranks->rank == 0 && index < plan->block_count; index++) {
        if (fewcast_checkpoint_has(&dispatch->run->checkpoint, index)) continue;
        fewcast_block block = fewcast_plan_block(plan, index);
        if (fewcast_block_group(plan, &block)->joint) break;
    }
    fewcast_broadcast(dispatch->comm, &index, sizeof index);
    return index;
}

static fewcast_status run_joint_block(const fewcast_dispatch *dispatch, const fewcast_team *team,
                                      uint64_t index, void *record, fewcast_error *err) {
    bool stop = fewcast_run_poll(dispatch->run);
    fewcast_status status =
        fewcast_mpi_agree_among(dispatch->comm, stop ? FEWCAST_STOPPED : FEWCAST_OK, err);
    if (status != FEWCAST_OK) return status;
    fewcast_block block = fewcast_plan_block(dispatch->run->plan, index);
    status = fewcast_worker_run(dispatch->worker, &block, team, fewcast_run_poll, dispatch->run,
                                record, err);
    if (status == FEWCAST_OK && dispatch->run->ranks->rank == 0)
        status = fewcast_checkpoint_save(&dispatch->run->checkpoint, index, record, err);
    return fewcast_mpi_agree_among(dispatch->comm, status, err);
}

static fewcast_status run_joint_blocks(const fewcast_dispatch *dispatch, fewcast_error *err) {
    fewcast_team *team = NULL;
    void *record = fewcast_alloc(1, fewcast_plan_most_bytes(dispatch->run->plan));
    fewcast_status status = fewcast_mpi_agree_among(
        dispatch->comm, record ? FEWCAST_OK : fewcast_out_of_memory(err), err);
    if (status == FEWCAST_OK) status = fewcast_team_create(dispatch->comm, &team, err);
    if (status == FEWCAST_OK) fewcast_team_set_poll(team, fewcast_run_poll, dispatch->run);
    for (uint64_t index = 0; status == FEWCAST_OK; index++) {
        index = next_joint_block(dispatch, index);
        if (index == dispatch->run->plan->block_count) break;
        status = run_joint_block(dispatch, team, index, record, err);
    }
    fewcast_team_free(team);
    free(record);
    return status;
}

fewcast_status fewcast_dispatch_run(fewcast_dispatch *dispatch, fewcast_error *err) {
    bool root = dispatch->run->ranks->rank == 0;
    fewcast_status status = root ? fewcast_coordinate(dispatch, err) : fewcast_serve(dispatch, err);
    status = fewcast_mpi_agree_among(dispatch->comm, status, err);
    if (status == FEWCAST_OK && fewcast_plan_has_joint(dispatch->run->plan))
        status = run_joint_blocks(dispatch, err);
    return status;
}
