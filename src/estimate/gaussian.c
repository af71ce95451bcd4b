#include "estimate/gaussian.h"

#include <math.h>

#include "estimate/mds.h"
#include "estimate/orthant_rules.h"
#include "estimate/subspace.h"
#include "kernels/linalg.h"

fewcast_covariance fewcast_gaussian_covariance(const fewcast_estimator *estimator,
                                               const fewcast_task *task) {
    if (estimator->covariance != FEWCAST_COVARIANCE_BY_RULE) return estimator->covariance;
    size_t ways = task->episode->ways;
    const uint32_t *shots = fewcast_task_shots(task);
    for (size_t c = 0; c < ways; c++)
        if (shots[c] <= (ways - 1) * (ways - 1)) return FEWCAST_COVARIANCE_SHARED;
    return FEWCAST_COVARIANCE_FULL;
}

fewcast_layout fewcast_layout_of(size_t ways, size_t dimensions, const double *points) {
    double largest = 0;
    for (size_t c = 0; c < ways; c++) {
        double norm = 0;
        for (size_t t = 0; t < dimensions; t++)
            norm += points[c * dimensions + t] * points[c * dimensions + t];
        largest = norm > largest ? norm : largest;
    }
    return (fewcast_layout){ways, dimensions, points, 4 * FEWCAST_COINCIDENT * largest, NULL};
}

/* Writes the boundaries of the class's cell, one for each point apart from its own. */
static size_t bound_cell(const fewcast_layout *layout, size_t class_index, double *normals,
                         double *gaps) {
    size_t dimensions = layout->dimensions;
    const double *own = layout->points + class_index * dimensions;
    size_t count = 0;
    for (size_t rival = 0; rival < layout->ways; rival++) {
        if (rival == class_index) continue;
        const double *point = layout->points + rival * dimensions;
        double *normal = normals + count * dimensions;
        double squared = 0;
#pragma omp simd reduction(+ : squared)
        for (size_t t = 0; t < dimensions; t++) {
            normal[t] = point[t] - own[t];
            squared += normal[t] * normal[t];
        }
        gaps[count] = squared / 2;
        count += squared > layout->coincident;
    }
    return count;
}

fewcast_status fewcast_class_shares(fewcast_integrator *integrator, const fewcast_layout *layout,
                                    size_t class_index, const double *factor, size_t rank,
                                    const double *spreads, size_t spread_count, double *shares,
                                    fewcast_arena *arena, fewcast_error *err) {
    size_t ways = layout->ways;
    size_t dimensions = layout->dimensions;
    fewcast_arena_mark mark = fewcast_arena_here(arena);
    double *gaps = fewcast_arena_take(arena, ways * (1 + dimensions + rank), sizeof *gaps);
    if (!gaps) return fewcast_out_of_memory(err);
    double *normals = gaps + ways;
    size_t count = bound_cell(layout, class_index, normals, gaps);
    fewcast_boundaries boundaries = {count, dimensions, normals, gaps};
    if (factor) {
        double *shaped = normals + ways * dimensions;
        fewcast_dgemm(FEWCAST_A_BT, count, rank, dimensions, normals, dimensions, factor,
                      dimensions, shaped, rank);
        boundaries = (fewcast_boundaries){count, rank, shaped, gaps};
    }
    size_t drawn_as = layout->classes ? layout->classes[class_index] : class_index;
    fewcast_status status = fewcast_orthant(integrator, drawn_as, &boundaries, spreads,
                                            spread_count, shares, arena, err);
    for (size_t s = 0; s < spread_count && status == FEWCAST_OK && count + 1 < ways; s++)
        shares[s] /= (double)(ways - count);
    fewcast_arena_rewind(arena, mark);
    return status;
}

static double spread_of(const fewcast_task *task, fewcast_covariance covariance, size_t c) {
    if (covariance == FEWCAST_COVARIANCE_IDENTITY) return task->pool->scale;
    const fewcast_subspace *subspace = task->subspace;
    return sqrt(covariance == FEWCAST_COVARIANCE_SHARED ? subspace->shared_variance
                                                        : subspace->variances[c]);
}

/* The three round covariances differ only in their spread, so they share one pass. */
static fewcast_status solve_round(fewcast_task *task, const fewcast_layout *layout,
                                  const bool *wanted, double *accuracies, fewcast_error *err) {
    fewcast_covariance kinds[FEWCAST_MAX_SPREADS];
    size_t count = 0;
    for (int kind = 0; kind < FEWCAST_COVARIANCE_FULL; kind++)
        if (wanted[kind]) kinds[count++] = (fewcast_covariance)kind;
    for (size_t c = 0; c < layout->ways && count > 0; c++) {
        double spreads[FEWCAST_MAX_SPREADS];
        double shares[FEWCAST_MAX_SPREADS];
        for (size_t s = 0; s < count; s++)
            spreads[s] = spread_of(task, kinds[s], c);
        fewcast_status status = fewcast_class_shares(task->integrator, layout, c, NULL, 0, spreads,
                                                     count, shares, task->arena, err);
        if (status != FEWCAST_OK) return status;
        for (size_t s = 0; s < count; s++)
            accuracies[kinds[s]] += shares[s];
    }
    return FEWCAST_OK;
}

/* Helmert's contrasts turn k residuals into k - 1 rows with the same covariance. */
static size_t factor_few_shots(const fewcast_task *task, size_t c, double *factor) {
    const fewcast_support *support = task->support;
    size_t dimensions = task->subspace->dimensions;
    size_t rank = support->shots[c] - 1;
    for (size_t t = 0; t < dimensions; t++) {
        const double *residuals = task->subspace->residuals + t * support->rows + support->first[c];
        double earlier = 0;
        for (size_t r = 1; r <= rank; r++) {
            earlier += residuals[r - 1];
            factor[(r - 1) * dimensions + t] = earlier - (double)r * residuals[r];
        }
    }
    for (size_t r = 1; r <= rank; r++) {
        double scale = 1 / sqrt((double)(r * (r + 1) * rank));
        for (size_t t = 0; t < dimensions; t++)
            factor[(r - 1) * dimensions + t] *= scale;
    }
    return rank;
}

size_t fewcast_factor_covariance(size_t dimensions, double *covariance, double variance,
                                 double *factor) {
    return fewcast_low_rank_factor(dimensions, covariance, dimensions, 1e-12 * variance, factor);
}

static size_t factor_covariance(const fewcast_task *task, size_t c, double *covariance,
                                double *factor) {
    size_t dimensions = task->subspace->dimensions;
    fewcast_subspace_covariance(task->subspace, task->support, c, covariance);
    return fewcast_factor_covariance(dimensions, covariance, task->subspace->variances[c], factor);
}

static fewcast_status solve_full(fewcast_task *task, const fewcast_layout *layout, double *accuracy,
                                 fewcast_error *err) {
    size_t dimensions = layout->dimensions;
    size_t cells = dimensions * dimensions;
    double *covariance = fewcast_arena_take(task->arena, 3 * cells, sizeof *covariance);
    if (!covariance) return fewcast_out_of_memory(err);
    double *own = covariance + cells;
    double *pooled = own + cells;
    size_t pooled_rank = SIZE_MAX;
    for (size_t c = 0; c < layout->ways; c++) {
        size_t shots = task->support->shots[c];
        if (shots == 1 && pooled_rank == SIZE_MAX)
            pooled_rank = factor_covariance(task, c, covariance, pooled);
        size_t rank = pooled_rank;
        if (shots > 1)
            rank = shots <= dimensions ? factor_few_shots(task, c, own)
                                       : factor_covariance(task, c, covariance, own);
        const double spread = 1;
        double share = 0;
        fewcast_status status =
            fewcast_class_shares(task->integrator, layout, c, shots == 1 ? pooled : own, rank,
                                 &spread, 1, &share, task->arena, err);
        if (status != FEWCAST_OK) return status;
        *accuracy += share;
    }
    return FEWCAST_OK;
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
    status = solve_round(task, &layout, wanted, accuracies, err);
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
    return solve_full(task, &layout, &accuracies[FEWCAST_COVARIANCE_FULL], err);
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
