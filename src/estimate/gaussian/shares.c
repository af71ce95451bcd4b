#include "estimate/gaussian/shares.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "estimate/gaussian/subspace.h"
#include "kernels/linalg.h"
#include "numerics/mds.h"
#include "numerics/orthant_rules.h"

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
    if (covariance == FEWCAST_COVARIANCE_IDENTITY) return task->set->vectors.scale;
    const fewcast_subspace *subspace = task->subspace;
    return sqrt(covariance == FEWCAST_COVARIANCE_SHARED ? subspace->shared_variance
                                                        : subspace->variances[c]);
}

/* With few classes, all their cells are solved together from products of the points. */
enum { FEW = FEWCAST_FEW_BOUNDARIES, FEW_WAYS = FEWCAST_FEW_WAYS };

typedef struct {
    size_t ways;
    double points[FEW_WAYS][FEW]; /* padded with zeros */
    double products[FEW_WAYS][FEW_WAYS];
    size_t rivals[FEW_WAYS][FEW];
    fewcast_small_cell cells[FEW_WAYS];
} few_classes;

static void multiply_points(const few_classes *few, double (*images)[FEW],
                            double (*out)[FEW_WAYS]) {
    for (size_t a = 0; a < FEW_WAYS; a++)
        for (size_t b = 0; b <= a; b++) {
            double sum = 0;
            for (size_t t = 0; t < FEW; t++)
                sum += few->points[a][t] * images[b][t];
            out[a][b] = out[b][a] = sum;
        }
}

static void bound_few_cells(const fewcast_layout *layout, few_classes *few) {
    few->ways = fewcast_min(layout->ways, FEW_WAYS);
    memset(few->products, 0, sizeof few->products);
    memset(few->points, 0, sizeof few->points);
    for (size_t c = 0; c < few->ways; c++)
        for (size_t t = 0; t < layout->dimensions; t++)
            few->points[c][t] = layout->points[c * layout->dimensions + t];
    multiply_points(few, few->points, few->products);
    for (size_t c = 0; c < few->ways; c++) {
        fewcast_small_cell *cell = &few->cells[c];
        cell->count = 0;
        for (size_t rival = 0; rival < few->ways; rival++) {
            double squared =
                few->products[c][c] + few->products[rival][rival] - 2 * few->products[c][rival];
            if (rival == c || squared <= layout->coincident) continue;
            few->rivals[c][cell->count] = rival;
            cell->gaps[cell->count++] = squared / 2;
        }
    }
}

/* `products` are those of the points through the class's covariance. */
static void set_cell_covariance(few_classes *few, size_t c, double (*products)[FEW_WAYS]) {
    fewcast_small_cell *cell = &few->cells[c];
    for (size_t i = 0; i < cell->count; i++) {
        const double *row = products[few->rivals[c][i]];
        for (size_t j = 0; j < cell->count; j++) {
            size_t rival = few->rivals[c][j];
            cell->covariance[i][j] = (row[rival] - row[c]) - (products[c][rival] - products[c][c]);
        }
    }
}

static void sum_few_shares(fewcast_task *task, few_classes *few, size_t spread_count,
                           double *sums) {
    fewcast_orthant_of_small_cells(task->integrator, 0, few->cells, few->ways, spread_count);
    for (size_t c = 0; c < few->ways; c++)
        for (size_t s = 0; s < spread_count; s++)
            sums[s] += few->cells[c].probabilities[s] / (double)(few->ways - few->cells[c].count);
}

static void sum_few_round(fewcast_task *task, const fewcast_layout *layout,
                          const fewcast_covariance *kinds, size_t count, double *sums) {
    few_classes few;
    bound_few_cells(layout, &few);
    for (size_t c = 0; c < few.ways; c++) {
        set_cell_covariance(&few, c, few.products);
        for (size_t s = 0; s < count; s++)
            few.cells[c].spreads[s] = spread_of(task, kinds[s], c);
    }
    sum_few_shares(task, &few, count, sums);
}

static void sum_few_full(fewcast_task *task, const fewcast_layout *layout, double *sum) {
    size_t dimensions = layout->dimensions;
    few_classes few;
    bound_few_cells(layout, &few);
    for (size_t c = 0; c < few.ways; c++) {
        double covariance[FEW * FEW + FEW] = {
            0}; /* short rows run on into values that meet zeros */
        double images[FEW_WAYS][FEW] = {{0}};
        double products[FEW_WAYS][FEW_WAYS];
        fewcast_subspace_covariance(task->subspace, task->support, c, covariance);
        for (size_t a = 0; a < FEW_WAYS; a++)
            for (size_t s = 0; s < FEW; s++)
                for (size_t t = 0; t < FEW; t++)
                    images[a][t] += few.points[a][s] * covariance[s * dimensions + t];
        multiply_points(&few, images, products);
        set_cell_covariance(&few, c, products);
        few.cells[c].spreads[0] = 1;
    }
    sum_few_shares(task, &few, 1, sum);
}

/* The three round covariances differ only in their spread, so they share one pass. */
fewcast_status fewcast_sum_round_shares(fewcast_task *task, const fewcast_layout *layout,
                                        const bool *wanted, double *sums, fewcast_error *err) {
    fewcast_covariance kinds[FEWCAST_MAX_SPREADS];
    double found[FEWCAST_MAX_SPREADS] = {0};
    size_t count = 0;
    for (int kind = 0; kind < FEWCAST_COVARIANCE_FULL; kind++)
        if (wanted[kind]) kinds[count++] = (fewcast_covariance)kind;
    if (count == 0) return FEWCAST_OK;
    if (layout->ways <= FEW_WAYS) sum_few_round(task, layout, kinds, count, found);
    for (size_t c = 0; c < layout->ways && layout->ways > FEW_WAYS; c++) {
        double spreads[FEWCAST_MAX_SPREADS];
        double shares[FEWCAST_MAX_SPREADS];
        for (size_t s = 0; s < count; s++)
            spreads[s] = spread_of(task, kinds[s], c);
        fewcast_status status = fewcast_class_shares(task->integrator, layout, c, NULL, 0, spreads,
                                                     count, shares, task->arena, err);
        if (status != FEWCAST_OK) return status;
        for (size_t s = 0; s < count; s++)
            found[s] += shares[s];
    }
    for (size_t s = 0; s < count; s++)
        sums[kinds[s]] += found[s];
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

fewcast_status fewcast_sum_full_shares(fewcast_task *task, const fewcast_layout *layout,
                                       double *sum, fewcast_error *err) {
    if (layout->ways <= FEW_WAYS) {
        sum_few_full(task, layout, sum);
        return FEWCAST_OK;
    }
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
        *sum += share;
    }
    return FEWCAST_OK;
}
