/* Questions about a plan's blocks, for those who hand them out and store them. */
#ifndef FEWCAST_SWEEP_BLOCKS_H
#define FEWCAST_SWEEP_BLOCKS_H

#include "sweep/plan.h"

static inline size_t fewcast_plan_group_count(const fewcast_plan *plan) {
    return plan->job->bank_count * plan->ways.count;
}

static inline uint64_t fewcast_block_tasks(const fewcast_block *block) {
    return (uint64_t)block->episodes * block->steps;
}

/* The largest record of any block. */
size_t fewcast_plan_most_bytes(const fewcast_plan *plan);
/* The index of exactly this block, or plan->block_count. */
uint64_t fewcast_plan_find_block(const fewcast_plan *plan, const fewcast_block *block);
bool fewcast_plan_has_joint(const fewcast_plan *plan);

/* By the plan's rough model of one core. */
double fewcast_block_seconds(const fewcast_plan *plan, const fewcast_block *block);
double fewcast_plan_seconds(const fewcast_plan *plan);

#endif
