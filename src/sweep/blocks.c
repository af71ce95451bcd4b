#include "sweep/blocks.h"

#include <assert.h>

#include "base/memory.h"

fewcast_block fewcast_plan_cut(const fewcast_plan *plan, fewcast_task_range tasks) {
    assert(tasks.first < tasks.end && tasks.first < plan->task_count);
    size_t all_steps = plan->shots.count;
    size_t g = tasks.first / all_steps / plan->episodes;
    const fewcast_plan_group *group = &plan->groups[g];
    size_t episode = tasks.first / all_steps % plan->episodes;
    size_t step = tasks.first % all_steps;
    size_t room = tasks.end - tasks.first;
    size_t steps = fewcast_min(fewcast_min(group->steps_per_block, all_steps - step), room);
    size_t episodes = fewcast_min(group->episodes_per_block - episode % group->episodes_per_block,
                                  fewcast_min(plan->episodes - episode, room / all_steps));
    return (fewcast_block){.bank = (uint32_t)(g / plan->ways.count),
                           .ways_index = (uint32_t)(g % plan->ways.count),
                           .first_step = (uint32_t)step,
                           .steps = (uint32_t)steps,
                           .first_episode = plan->first_episode + episode,
                           .episodes = steps == all_steps ? (uint32_t)episodes : 1};
}

fewcast_block fewcast_plan_first_block(const fewcast_plan *plan, size_t group) {
    uint64_t first = fewcast_layout_task(&plan->layout, group, plan->first_episode);
    return fewcast_plan_cut(plan, (fewcast_task_range){first, plan->task_count});
}

size_t fewcast_plan_most_bytes(const fewcast_plan *plan) {
    size_t bytes = 0;
    for (size_t g = 0; plan->episodes > 0 && g < fewcast_plan_group_count(plan); g++) {
        fewcast_block first = fewcast_plan_first_block(plan, g);
        bytes = fewcast_max(bytes, fewcast_shape_of_record(plan, &first).bytes);
    }
    return bytes;
}

bool fewcast_plan_has_joint(const fewcast_plan *plan) {
    for (size_t g = 0; g < fewcast_plan_group_count(plan); g++)
        if (plan->groups[g].joint) return true;
    return false;
}

double fewcast_tasks_seconds(const fewcast_plan *plan, fewcast_task_range tasks) {
    uint64_t of_group = plan->episodes * plan->shots.count;
    double seconds = 0;
    for (uint64_t first = tasks.first, end = 0; first < tasks.end; first = end) {
        end = fewcast_min(tasks.end, (first / of_group + 1) * of_group);
        seconds += plan->groups[first / of_group].episode_seconds * (double)(end - first);
    }
    return seconds / (double)plan->shots.count;
}

double fewcast_plan_seconds(const fewcast_plan *plan) {
    return fewcast_tasks_seconds(plan, (fewcast_task_range){0, plan->task_count});
}
