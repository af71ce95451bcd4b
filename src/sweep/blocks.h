/* How a plan's tasks are cut into blocks, for those who hand them out and store them. */
#ifndef FEWCAST_SWEEP_BLOCKS_H
#define FEWCAST_SWEEP_BLOCKS_H

#include "result/task_set.h"
#include "sweep/plan.h"

static inline size_t fewcast_plan_group_count(const fewcast_plan *plan) {
    return plan->job->bank_count * plan->ways.count;
}

static inline uint64_t fewcast_block_tasks(const fewcast_block *block) {
    return (uint64_t)block->episodes * block->steps;
}

static inline fewcast_record_shape fewcast_shape_of_record(const fewcast_plan *plan,
                                                           const fewcast_block *block) {
    return fewcast_layout_record(&plan->layout, plan->layout.column_counts, block);
}

/* The longest block that starts at the first of these tasks, and stays inside them and inside its
 * group's block size. Blocks end at the multiples of that size, wherever they start. */
fewcast_block fewcast_plan_cut(const fewcast_plan *plan, fewcast_task_range tasks);

/* The first block of a group, which is its largest. The plan must have episodes. */
fewcast_block fewcast_plan_first_block(const fewcast_plan *plan, size_t group);
/* The largest record of any block. */
size_t fewcast_plan_most_bytes(const fewcast_plan *plan);
bool fewcast_plan_has_joint(const fewcast_plan *plan);

/* By the plan's rough model of one core: for some of its tasks, and for all. */
double fewcast_tasks_seconds(const fewcast_plan *plan, fewcast_task_range tasks);
double fewcast_plan_seconds(const fewcast_plan *plan);

#endif
