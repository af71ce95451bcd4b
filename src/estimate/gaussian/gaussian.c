#include "estimate/gaussian/gaussian.h"

#include <math.h>

#include "estimate/gaussian/local.h"

fewcast_status fewcast_estimate_gaussian(const fewcast_estimator *estimator, fewcast_task *task,
                                         fewcast_estimate *out, fewcast_error *err) {
    fewcast_distance distance = estimator->distance;
    fewcast_covariance covariance = fewcast_choose_covariance(estimator->covariance, task);
    if (!task->gaussians.solved[distance][covariance]) {
        task->gaussians.wanted[distance][covariance] = true;
        fewcast_status status = fewcast_local_solve(task, distance, err);
        if (status != FEWCAST_OK) return status;
    }
    out->accuracy = task->gaussians.accuracy[distance][covariance];
    return FEWCAST_OK;
}

void fewcast_gaussians_want(const fewcast_estimators *list, fewcast_task *task) {
    for (size_t i = 0; i < list->count; i++) {
        const fewcast_estimator *estimator = &list->items[i];
        if (!estimator->is_gaussian) continue;
        fewcast_covariance covariance = fewcast_choose_covariance(estimator->covariance, task);
        task->gaussians.wanted[estimator->distance][covariance] = true;
    }
}

double fewcast_gaussian_seconds(const fewcast_shape *shape, uint64_t asked_draws) {
    double ways = shape->ways;
    double draws = (double)fewcast_draws_per_class((size_t)ways, asked_draws);
    if (ways <= FEWCAST_FEW_BOUNDARIES + 1)
        return ways * 400 * ceil(draws / 10000) / FEWCAST_PLAIN_RATE;
    double cells = ways * ways * fmin(ways - 1, shape->dimensions);
    double batched_draws = fmax(draws / 4, 2 * FEWCAST_BATCH);
    double scaling_steps = 100;
    return cells * ((batched_draws + 4 * scaling_steps) / FEWCAST_PRODUCT_RATE +
                    3 / FEWCAST_PLAIN_RATE) +
           ways * ways * batched_draws / FEWCAST_STREAM_RATE;
}
