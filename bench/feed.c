/* Linked into a copy of fewcast, to feed rank 0 as fast as it can gather. Each rank computes its
 * first block and answers every later one with a copy of it, so the result is worthless; only its
 * timings count. Rank 0 does not compute, as in a large job. */
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "cluster/dispatch.h"
#include "sweep/blocks.h"

static const fewcast_plan *plan;
static void *first_record;

/* The linker's --wrap fixes these names. */
// NOLINTBEGIN(bugprone-reserved-identifier)
__typeof__(fewcast_dispatch_run) __real_fewcast_dispatch_run, __wrap_fewcast_dispatch_run;
__typeof__(fewcast_worker_run) __real_fewcast_worker_run, __wrap_fewcast_worker_run;

fewcast_status __wrap_fewcast_dispatch_run(fewcast_dispatch *dispatch, fewcast_error *err) {
    plan = dispatch->plan;
    dispatch->root_computes = false;
    fewcast_status status = __real_fewcast_dispatch_run(dispatch, err);
    free(first_record);
    return status;
}

fewcast_status __wrap_fewcast_worker_run(fewcast_worker *worker, const fewcast_block *block,
                                         const fewcast_team *team, fewcast_poll_fn *poll,
                                         void *poll_context, void *record, fewcast_error *err) {
    fewcast_status status = FEWCAST_OK;
    if (!first_record) {
        first_record = fewcast_alloc(1, fewcast_plan_most_bytes(plan));
        if (!first_record) return fewcast_out_of_memory(err);
        status =
            __real_fewcast_worker_run(worker, block, team, poll, poll_context, first_record, err);
    }
    memcpy(record, first_record, fewcast_block_bytes(plan, block));
    return status;
}
// NOLINTEND(bugprone-reserved-identifier)
