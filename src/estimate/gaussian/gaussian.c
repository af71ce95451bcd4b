#include "estimate/gaussian/gaussian.h"

#include <math.h>

#include "estimate/gaussian/subspace.h"
#include "numerics/mds.h"

fewcast_covariance fewcast_gaussian_covariance(const fewcast_estimator *estimator,
                                               const fewcast_task *task) {
    if (estimator->covariance != FEWCAST_COVARIANCE_BY_RULE) return estimator->covariance;
    size_t ways = task->set->ways;
    const uint32_t *shots = fewcast_task_shots(task);
    for (size_t c = 0; c < ways; c++)
        if (shots[c] <= (ways - 1) * (ways - 1)) return FEWCAST_COVARIANCE_SHARED;
    return FEWCAST_COVARIANCE_FULL;
}

static fewcast_status place_points(const fewcast_task *task, fewcast_distance distance,
                                   const double **out, fewcast_error *err) {
    const fewcast_support *support = task->support;
    *out = task->subspace->means;
    if (distance == FEWCAST_DISTANCE_NAIVE) return FEWCAST_OK;
    size_t ways = support->ways;
    size_t dimensions = task->subspace->dimensions;
    double *points = fewcast_arena_take(task->arena, ways * dimensions, sizeof *points);
    double *targets = fewcast_arena_take(task->arena, ways * (ways + 1), sizeof *targets);
    if (!points || !targets) return fewcast_out_of_memory(err);
    double *noises = targets + ways * ways;
    for (size_t c = 0; c < ways; c++)
        noises[c] = support->traces[c] / support->shots[c];
    for (size_t a = 0; a < ways; a++)
        for (size_t b = 0; b < ways; b++)
            targets[a * ways + b] = fewcast_corrected_distance(
                distance, support->distances[a * ways + b], noises[a] + noises[b]);
    *out = points;
    return fewcast_mds_place(task->mds, ways, dimensions, targets, points, task->arena, err);
}

/* Adds each class's share to the accuracies of the wanted covariances. */
static fewcast_status sum_shares(fewcast_task *task, fewcast_distance distance, const bool *wanted,
                                 double *accuracies, fewcast_error *err) {
    size_t ways = task->support->ways;
    size_t dimensions = task->subspace->dimensions;
    const double *points = NULL;
    fewcast_status status = place_points(task, distance, &points, err);
    if (status != FEWCAST_OK) return status;
    fewcast_layout layout = fewcast_layout_of(ways, dimensions, points);
    status = fewcast_sum_round_shares(task, &layout, wanted, accuracies, err);
    if (status != FEWCAST_OK || !wanted[FEWCAST_COVARIANCE_FULL]) return status;

    /* Only full covariances care which way the points face. */
    if (distance != FEWCAST_DISTANCE_NAIVE) {
        double *turned = fewcast_arena_take(task->arena, ways * dimensions, sizeof *turned);
        if (!turned) return fewcast_out_of_memory(err);
        status = fewcast_turn_onto(ways, dimensions, points, task->subspace->means, turned,
                                   task->arena, err);
        if (status != FEWCAST_OK) return status;
        layout.points = turned;
    }
    return fewcast_sum_full_shares(task, &layout, &accuracies[FEWCAST_COVARIANCE_FULL], err);
}

/* Solves every wanted model of one distance that is not solved yet. */
static fewcast_status solve_distance(fewcast_task *task, fewcast_distance distance,
                                     fewcast_error *err) {
    const fewcast_support *support = NULL;
    const fewcast_subspace *subspace = NULL;
    fewcast_status status = fewcast_task_support(task, &support, err);
    if (status != FEWCAST_OK) return status;
    if (support->most_shots > 1) status = fewcast_task_subspace(task, &subspace, err);
    if (status != FEWCAST_OK) return status;

    fewcast_gaussians *gaussians = &task->gaussians;
    bool wanted[FEWCAST_COVARIANCES];
    double sums[FEWCAST_COVARIANCES];
    for (int kind = 0; kind < FEWCAST_COVARIANCES; kind++) {
        wanted[kind] = gaussians->wanted[distance][kind] && !gaussians->solved[distance][kind];
        sums[kind] = subspace ? (double)(subspace->dimensions == 0) : NAN;
    }
    if (subspace && subspace->dimensions > 0) {
        fewcast_arena_mark mark = fewcast_arena_here(task->arena);
        status = sum_shares(task, distance, wanted, sums, err);
        fewcast_arena_rewind(task->arena, mark);
    }
    for (int kind = 0; kind < FEWCAST_COVARIANCES && status == FEWCAST_OK; kind++) {
        if (!wanted[kind]) continue;
        gaussians->accuracy[distance][kind] = sums[kind] / (double)support->ways;
        gaussians->solved[distance][kind] = true;
    }
    return status;
}

fewcast_status fewcast_estimate_gaussian(const fewcast_estimator *estimator, fewcast_task *task,
                                         fewcast_estimate *out, fewcast_error *err) {
    fewcast_distance distance = estimator->distance;
    fewcast_covariance covariance = fewcast_gaussian_covariance(estimator, task);
    if (!task->gaussians.solved[distance][covariance]) {
        task->gaussians.wanted[distance][covariance] = true;
        fewcast_status status = solve_distance(task, distance, err);
        if (status != FEWCAST_OK) return status;
    }
    out->accuracy = task->gaussians.accuracy[distance][covariance];
    return FEWCAST_OK;
}

void fewcast_gaussians_want(const fewcast_estimators *list, fewcast_task *task) {
    for (size_t i = 0; i < list->count; i++) {
        const fewcast_estimator *estimator = &list->items[i];
        if (estimator->is_gaussian)
            task->gaussians
                .wanted[estimator->distance][fewcast_gaussian_covariance(estimator, task)] = true;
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
