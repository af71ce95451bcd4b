/* A plan's blocks, and the layout of their records. */
#include "base/memory.h"
#include "sweep/plan.h"

fewcast_block fewcast_plan_block(const fewcast_plan *plan, uint64_t index) {
    size_t low = 0;
    size_t high = plan->job->bank_count * plan->ways.count;
    while (high - low > 1) {
        size_t middle = (low + high) / 2;
        if (plan->groups[middle].first_block <= index)
            low = middle;
        else
            high = middle;
    }
    const fewcast_plan_group *group = &plan->groups[low];
    uint64_t parts = plan->shots.count / group->steps_per_block;
    uint64_t place = index - group->first_block;
    uint64_t skipped = place / parts * group->episodes_per_block;
    return (fewcast_block){
        .bank = (uint32_t)(low / plan->ways.count),
        .ways_index = (uint32_t)(low % plan->ways.count),
        .first_step = (uint32_t)(place % parts),
        .steps = group->steps_per_block,
        .first_episode = plan->first_episode + skipped,
        .episodes = (uint32_t)fewcast_min(group->episodes_per_block, plan->episodes - skipped),
    };
}

static size_t header_bytes(const fewcast_plan *plan, const fewcast_block *block) {
    return sizeof(fewcast_episode_record) +
           fewcast_block_group(plan, block)->most_ways * sizeof(uint32_t);
}

static size_t episode_bytes(const fewcast_plan *plan, const fewcast_block *block) {
    return header_bytes(plan, block) + block->steps * plan->columns.count * sizeof(float);
}

size_t fewcast_block_bytes(const fewcast_plan *plan, const fewcast_block *block) {
    return block->episodes * episode_bytes(plan, block);
}

fewcast_episode_record *fewcast_block_episode(const fewcast_plan *plan, const fewcast_block *block,
                                              void *record, size_t episode) {
    return (fewcast_episode_record *)((char *)record + episode * episode_bytes(plan, block));
}

float *fewcast_episode_values(const fewcast_plan *plan, const fewcast_block *block,
                              fewcast_episode_record *episode) {
    return (float *)((char *)episode + header_bytes(plan, block));
}
