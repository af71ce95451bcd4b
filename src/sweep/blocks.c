#include "sweep/blocks.h"

#include "base/memory.h"

size_t fewcast_plan_most_bytes(const fewcast_plan *plan) {
    size_t bytes = 0;
    for (size_t g = 0; g < fewcast_plan_group_count(plan); g++) {
        if (plan->groups[g].block_count == 0) continue;
        fewcast_block first = fewcast_plan_block(plan, plan->groups[g].first_block);
        bytes = fewcast_max(bytes, fewcast_block_bytes(plan, &first));
    }
    return bytes;
}

uint64_t fewcast_plan_find_block(const fewcast_plan *plan, const fewcast_block *block) {
    if (block->bank >= plan->job->bank_count || block->ways_index >= plan->ways.count ||
        block->first_episode < plan->first_episode)
        return plan->block_count;
    const fewcast_plan_group *group = fewcast_block_group(plan, block);
    uint64_t cuts = (plan->shots.count + group->steps_per_block - 1) / group->steps_per_block;
    uint64_t run = (block->first_episode - plan->first_episode) / group->episodes_per_block;
    uint64_t place = run * cuts + block->first_step / group->steps_per_block;
    if (place >= group->block_count) return plan->block_count;
    fewcast_block found = fewcast_plan_block(plan, group->first_block + place);
    bool same = found.first_episode == block->first_episode && found.episodes == block->episodes &&
                found.first_step == block->first_step && found.steps == block->steps;
    return same ? group->first_block + place : plan->block_count;
}

bool fewcast_plan_has_joint(const fewcast_plan *plan) {
    for (size_t g = 0; g < fewcast_plan_group_count(plan); g++)
        if (plan->groups[g].joint) return true;
    return false;
}

double fewcast_block_seconds(const fewcast_plan *plan, const fewcast_block *block) {
    return fewcast_block_group(plan, block)->episode_seconds * (double)fewcast_block_tasks(block) /
           (double)plan->shots.count;
}

double fewcast_plan_seconds(const fewcast_plan *plan) {
    double seconds = 0;
    for (size_t g = 0; g < fewcast_plan_group_count(plan); g++)
        seconds += plan->groups[g].episode_seconds * (double)plan->episodes;
    return seconds;
}
