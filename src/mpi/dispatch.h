/* Runs the blocks that a checkpoint lacks, on all ranks. */
#ifndef FEWCAST_MPI_DISPATCH_H
#define FEWCAST_MPI_DISPATCH_H

#include "result/checkpoint.h"
#include "sweep/worker.h"

/* With more ranks than this, rank 0 only coordinates. */
enum { FEWCAST_MOST_RANKS_TO_COMPUTE = 32 };

typedef struct fewcast_dispatch {
    const fewcast_plan *plan;
    fewcast_worker *worker;
    fewcast_checkpoint *checkpoint; /* rank 0's */
    /* Called on every rank, at most a few thousand times a second. True on any stops all. */
    fewcast_poll_fn *poll;
    void *context;
    bool root_computes; /* needed on a lone rank */

    /* Set on rank 0: the blocks that other ranks sent, and the time it took to gather them, save
     * them and hand out the next. */
    uint64_t gathered_blocks;
    double gather_seconds;
} fewcast_dispatch;

/* Collective, with one status for all. With one rank it starts MPI only for a joint block. */
fewcast_status fewcast_dispatch_run(fewcast_dispatch *dispatch, fewcast_error *err);

#endif
