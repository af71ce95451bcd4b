/* Leave-one-out: the classifier's accuracy on held-out shots, with classes weighed equally. */
#include <math.h>

#include "estimate/estimate.h"

static fewcast_status estimate(fewcast_task *task, fewcast_folds folds, fewcast_estimate *out,
                               fewcast_error *err) {
    const double *shares = NULL;
    fewcast_status status = fewcast_task_held_out(task, folds, &shares, err);
    if (status != FEWCAST_OK) return status;
    double sum = 0;
    double scored = 0;
    for (size_t c = 0; c < task->set->ways; c++) {
        if (isnan(shares[c])) continue;
        sum += shares[c];
        scored++;
    }
    if (scored > 0) out->accuracy = sum / scored;
    return FEWCAST_OK;
}

static fewcast_status balanced(const fewcast_estimator *estimator, fewcast_task *task,
                               fewcast_estimate *out, fewcast_error *err) {
    (void)estimator;
    return estimate(task, FEWCAST_FOLDS_BALANCED, out, err);
}

static fewcast_status single(const fewcast_estimator *estimator, fewcast_task *task,
                             fewcast_estimate *out, fewcast_error *err) {
    (void)estimator;
    return estimate(task, FEWCAST_FOLDS_SINGLE, out, err);
}

const fewcast_estimator fewcast_loo_estimators[] = {
    {.name = "loo",
     .description = "cross-validation that holds out one example of every class",
     .estimate = balanced,
     .needs_balanced_folds = true,
     .headline = true},
    {.name = "loo-single",
     .description = "cross-validation that holds out one example at a time",
     .estimate = single,
     .needs_single_folds = true},
    {.estimate = NULL},
};
