/* The variables that only store what a sweep has computed anyway. */
#include <math.h>

#include "result/variable.h"

double fewcast_record_true_accuracy(fewcast_computed *computed,
                                    const fewcast_record_column *column) {
    const fewcast_trial *trial = fewcast_trial_of(computed, column);
    const fewcast_task *task = &trial->task;
    double shares = 0;
    double tested = 0;
    for (size_t c = 0; c < task->set->ways; c++) {
        uint32_t queries = task->query_counts[c];
        if (queries > 0) shares += trial->correct[c] / queries;
        tested += queries > 0;
    }
    return tested > 0 ? shares / tested : NAN;
}

bool fewcast_has_classifiers(const fewcast_job *job, const fewcast_result_index *cell) {
    (void)cell;
    return job->classifiers.count > 0;
}

double fewcast_record_unconverged(fewcast_computed *computed, const fewcast_record_column *column) {
    const fewcast_trial *trial = fewcast_trial_of(computed, column);
    return trial->unconverged + trial->task.unconverged;
}

static const fewcast_estimate *estimate_of(const fewcast_computed *computed,
                                           const fewcast_record_column *column) {
    return &fewcast_trial_of(computed, column)->estimates[column->cell.at[FEWCAST_DIM_ESTIMATOR]];
}

double fewcast_record_prediction(fewcast_computed *computed, const fewcast_record_column *column) {
    return estimate_of(computed, column)->accuracy;
}

bool fewcast_has_interval(const fewcast_job *job, const fewcast_result_index *cell) {
    return job->estimators.items[cell->at[FEWCAST_DIM_ESTIMATOR]].has_interval;
}

double fewcast_record_interval_low(fewcast_computed *computed,
                                   const fewcast_record_column *column) {
    return estimate_of(computed, column)->low;
}

double fewcast_record_interval_high(fewcast_computed *computed,
                                    const fewcast_record_column *column) {
    return estimate_of(computed, column)->high;
}

double fewcast_record_measure(fewcast_computed *computed, const fewcast_record_column *column) {
    return fewcast_trial_of(computed, column)->measures[column->variable->output];
}

double fewcast_record_support_size(fewcast_computed *computed,
                                   const fewcast_record_column *column) {
    const fewcast_task *task = &fewcast_trial_of(computed, column)->task;
    size_t rows = 0;
    for (size_t c = 0; c < task->set->ways; c++)
        rows += fewcast_task_shots(task)[c];
    return (double)rows;
}

double fewcast_record_ways(fewcast_computed *computed, const fewcast_record_column *column) {
    (void)column;
    return (double)computed->whole->episode->ways;
}

double fewcast_record_queries(fewcast_computed *computed, const fewcast_record_column *column) {
    (void)column;
    return computed->whole->episode->query_start[computed->whole->episode->ways];
}

double fewcast_record_class(fewcast_computed *computed, const fewcast_record_column *column) {
    (void)column;
    return computed->whole->episode->classes[computed->class_slot];
}
