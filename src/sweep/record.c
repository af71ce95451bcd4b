#include "sweep/record.h"

#include <math.h>

#include "estimate/davies_bouldin.h"

void fewcast_record_begin(const fewcast_plan *plan, const fewcast_block *block,
                          const fewcast_episode *episode, fewcast_episode_record *record) {
    record->ways = (uint32_t)episode->ways;
    record->queries = episode->query_start[episode->ways];
    for (size_t c = 0; c < fewcast_block_group(plan, block)->most_ways; c++)
        record->classes[c] = c < episode->ways ? episode->classes[c] : UINT32_MAX;
    float *values = fewcast_episode_values(plan, block, record);
    for (size_t i = 0; i < block->steps * plan->columns.count; i++)
        values[i] = NAN;
}

static void record_truth(const fewcast_record_columns *columns, const fewcast_task_outcome *outcome,
                         float *values) {
    const fewcast_task *task = outcome->task;
    double shares = 0;
    double tested = 0;
    size_t support_size = 0;
    for (size_t c = 0; c < task->set->ways; c++) {
        uint32_t queries = task->query_counts[c];
        if (queries > 0) shares += outcome->correct[c] / queries;
        tested += queries > 0;
        support_size += fewcast_task_shots(task)[c];
    }
    values[columns->true_accuracy] = tested > 0 ? (float)(shares / tested) : NAN;
    values[columns->support_size] = (float)support_size;
}

fewcast_status fewcast_record_task(const fewcast_plan *plan, const fewcast_block *block,
                                   const fewcast_task_outcome *outcome,
                                   fewcast_episode_record *record, fewcast_error *err) {
    const fewcast_job *job = plan->job;
    const fewcast_record_columns *columns = &plan->columns;
    const fewcast_estimate *estimates = outcome->estimates;
    fewcast_task *task = outcome->task;
    float *values = fewcast_episode_values(plan, block, record) +
                    (task->step - block->first_step) * columns->count;
    record_truth(columns, outcome, values);
    fewcast_status status = FEWCAST_OK;
    for (size_t e = 0; e < job->estimators.count; e++) {
        values[columns->predicted + e] = (float)estimates[e].accuracy;
        if (columns->interval_low == SIZE_MAX) continue;
        values[columns->interval_low + e] = (float)estimates[e].low;
        values[columns->interval_high + e] = (float)estimates[e].high;
    }
    if (columns->davies_bouldin != SIZE_MAX) {
        double index = NAN;
        status = fewcast_davies_bouldin(task, &index, err);
        values[columns->davies_bouldin] = (float)index;
    }
    if (status == FEWCAST_OK && job->study)
        status = job->study->measure(task, outcome->whole, values + columns->measures, err);
    return status;
}
