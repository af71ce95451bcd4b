/* Turns a block of episodes into its record. */
#ifndef FEWCAST_SWEEP_WORKER_H
#define FEWCAST_SWEEP_WORKER_H

#include "classify/gram.h"
#include "sweep/plan.h"

typedef struct fewcast_worker fewcast_worker;

/* Workers that run the same block together. Each counts the queries of its own part of the
 * classes, all solve the Gaussian models, and part 0 does the rest and ends with the record. */
typedef struct fewcast_team {
    size_t part, parts;
    void *context;
    /* Collective. Gives every part the first failure, with its message. */
    fewcast_status (*agree)(void *context, fewcast_status status, fewcast_error *err);
    /* Collective. Replaces each value by its sum over the parts. */
    void (*sum)(void *context, double *values, size_t count);
    /* Collective, with one status for all. Solves each wanted model of task->gaussians. */
    fewcast_status (*solve)(void *context, fewcast_task *task, fewcast_error *err);
} fewcast_team;

/* Called after each task and within long ones. True stops the block with FEWCAST_STOPPED. */
typedef bool fewcast_poll_fn(void *context);

/* `gram_memory` is NULL, or has an entry a bank: NULL, or plan->banks[b].gram_bytes of memory
 * aligned to FEWCAST_ALIGNMENT, which the workers of a node may share. They fill it as they need
 * it, and results are the same whoever did. For NULL the worker allocates its own. */
fewcast_status fewcast_worker_create(const fewcast_plan *plan, void *const *gram_memory,
                                     fewcast_worker **out, fewcast_error *err);
void fewcast_worker_free(fewcast_worker *worker);

/* Writes the block's record to `record`. `team` and `poll` may be NULL. */
fewcast_status fewcast_worker_run(fewcast_worker *worker, const fewcast_block *block,
                                  const fewcast_team *team, fewcast_poll_fn *poll,
                                  void *poll_context, void *record, fewcast_error *err);

#endif
