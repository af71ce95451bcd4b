#include "numerics/softmax_preconditioner.h"

#include <assert.h>
#include <math.h>
#include <string.h>

#include "kernels/linalg.h"
#include "kernels/symmetric.h"

/* The loss's second derivative by a row's own logit: cost x p (1 - p), where the residual is
 * cost x (p - 1). */
static double own_curvature(const fewcast_softmax_rows *rows, size_t row) {
    double residual = rows->residuals[(size_t)rows->classes[row] * rows->count + row];
    return rows->costs[row] > 0 ? -residual * (1 + residual / rows->costs[row]) : 0;
}

/* Its mean by the other logits. */
static double other_curvature(const fewcast_softmax_rows *rows, size_t row) {
    return fmax(rows->curvatures[row] - own_curvature(rows, row) / (double)(rows->ways - 1), 0);
}

fewcast_status fewcast_softmax_invert(const fewcast_design *design,
                                      const fewcast_softmax_rows *rows, bool corrected,
                                      double *inverse, fewcast_arena *arena, fewcast_error *err) {
    size_t order = design->columns;
    size_t stride = design->stride;
    fewcast_arena_mark mark = fewcast_arena_here(arena);
    double *factor = fewcast_arena_take(arena, order * order, sizeof *factor);
    double *curvatures = fewcast_arena_take(arena, design->rows, sizeof *curvatures);
    if (!factor || !curvatures) return fewcast_out_of_memory(err);
    for (size_t i = 0; i < design->rows; i++)
        curvatures[i] = corrected ? other_curvature(rows, i) : rows->curvatures[i];
    fewcast_status status = fewcast_design_factor(design, curvatures, 1, factor, arena, err);
    if (status != FEWCAST_OK) return status;
    memset(inverse, 0, order * stride * sizeof *inverse);
    for (size_t j = 0; j < order; j++)
        inverse[j * stride + j] = 1;
    fewcast_solve_factored(order, factor, inverse, order, stride);
    fewcast_arena_rewind(arena, mark);
    return FEWCAST_OK;
}

/* The rows from `first` on that are of its class. */
static size_t class_size(const fewcast_design *design, const uint32_t *classes, size_t first) {
    size_t end = first;
    while (end < design->rows && classes[end] == classes[first])
        end++;
    assert(end == design->rows || classes[end] > classes[first]);
    return end - first;
}

/* To find them costs about a step for every three rows of a class, and they save more steps the
 * more classes there are. */
bool fewcast_softmax_corrections_pay(const fewcast_design *design, const uint32_t *classes,
                                     size_t ways) {
    enum { FEWEST_WAYS = 16 };
    if (ways < FEWEST_WAYS || design->rows > ways * ways) return false;
    for (size_t i = 0; i < design->rows; i += class_size(design, classes, i))
        if (class_size(design, classes, i) > design->columns) return false;
    return true;
}

/* R: each row times the root of the curvature that its own class lacks in the shared matrix. */
static void weigh_rows(const fewcast_design *design, const fewcast_softmax_rows *rows,
                       double *out) {
    for (size_t i = 0; i < design->rows; i++) {
        double root = sqrt(fmax(own_curvature(rows, i) - other_curvature(rows, i), 0));
        for (size_t j = i * design->stride; j < (i + 1) * design->stride; j++)
            out[j] = root * design->values[j];
    }
}

/* Replaces a class's Z = R A by L^-1 Z, where L L' = I + Z R'. False when out of memory. */
static bool whiten_class(const double *weighed, size_t count, size_t stride, double *products,
                         fewcast_arena *arena) {
    double *factor = fewcast_arena_take(arena, count * count, sizeof *factor);
    if (!factor) return false;
    fewcast_dgemm(FEWCAST_A_BT, count, count, stride, products, stride, weighed, stride, factor,
                  count);
    for (size_t i = 0; i < count; i++)
        factor[i * count + i] += 1;
    /* No pivot is below 1 unless rounding has spoilt A. The class then goes uncorrected. */
    if (!fewcast_cholesky(count, factor, 0.5)) {
        memset(products, 0, count * stride * sizeof *products);
        return true;
    }
    const fewcast_kernels *kernels = fewcast_kernels_in_use();
    for (size_t i = 0; i < count; i++) {
        double *row = products + i * stride;
        for (size_t k = 0; k < i; k++)
            kernels->add_scaled(-factor[i * count + k], products + k * stride, stride, row);
        for (size_t j = 0; j < stride; j++)
            row[j] /= factor[i * count + i];
    }
    return true;
}

/* By the Woodbury identity, (A^-1 + R'R)^-1 = A - A R' (I + R A R')^-1 R A. */
bool fewcast_softmax_find_corrections(const fewcast_design *design, const uint32_t *classes,
                                      const fewcast_softmax_rows *rows, const double *inverse,
                                      double *corrections, fewcast_arena *arena) {
    size_t stride = design->stride;
    fewcast_arena_mark mark = fewcast_arena_here(arena);
    double *weighed = fewcast_arena_take(arena, design->rows * stride, sizeof *weighed);
    if (!weighed) return false;
    weigh_rows(design, rows, weighed);
    fewcast_dgemm(FEWCAST_A_B, design->rows, stride, design->columns, weighed, stride, inverse,
                  stride, corrections, stride);
    for (size_t first = 0, count = 0; first < design->rows; first += count) {
        count = class_size(design, classes, first);
        size_t at = first * stride;
        if (!whiten_class(weighed + at, count, stride, corrections + at, arena)) return false;
    }
    fewcast_arena_rewind(arena, mark);
    return true;
}

void fewcast_softmax_correct(const fewcast_design *design, const uint32_t *classes, size_t ways,
                             const double *corrections, const double *weights, double *product) {
    const fewcast_kernels *kernels = fewcast_kernels_in_use();
    size_t stride = design->stride;
    for (size_t i = 0; i < design->rows; i++) {
        const double *v = corrections + i * stride;
        size_t at = classes[i] * stride;
        kernels->add_scaled(-kernels->dot(v, weights + at, stride), v, stride, product + at);
    }
    /* The classes' weights must still add up to zero. */
    for (size_t first = 0; first < stride; first += FEWCAST_CELLS) {
        double sums[FEWCAST_CELLS] = {0};
        for (size_t c = 0; c < ways; c++)
            for (size_t j = 0; j < FEWCAST_CELLS; j++)
                sums[j] += product[c * stride + first + j];
        for (size_t j = 0; j < FEWCAST_CELLS; j++)
            sums[j] /= (double)ways;
        for (size_t c = 0; c < ways; c++)
            for (size_t j = 0; j < FEWCAST_CELLS; j++)
                product[c * stride + first + j] -= sums[j];
    }
}
