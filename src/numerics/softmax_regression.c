/* L-BFGS (Nocedal and Wright, Numerical Optimization, algorithm 7.4). The logits are linear in the
 * step, so a line search costs no matrix product, and can afford to be nearly exact. */
#include "numerics/softmax_regression.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "kernels/linalg.h"
#include "numerics/softmax_preconditioner.h"

enum { HISTORY = 5 };
/* While the loss is less stiff than this, beside the penalty, no preconditioner pays. */
static const double STIFF = 16;
/* The fit ends when the next step would move the weights by this share of their size. */
static const double TOLERANCE = 5e-5;

typedef struct {
    const fewcast_softmax_problem *problem;
    const fewcast_design *design;
    fewcast_softmax_fit *fit;
    const fewcast_kernels *kernels;
    fewcast_arena *arena;
    size_t size; /* of all the weights */
    fewcast_softmax_rows rows;
    double *margins, *changes; /* those of `rows` */
    double *gradient, *direction, *scratch;
    float *narrow;               /* room for weights and for logits, with a narrowed design */
    double *steps, *differences; /* HISTORY x size: the latest changes of weights and gradient */
    double inverse_products[HISTORY];
    size_t remembered;
    /* The loss's second derivative, as a mean over the classes: by the intercept, and summed over
     * the other weights. The penalty's is 1 a weight. */
    double curvature, stiffness;
    bool owns_preconditioner;
    double *corrections; /* NULL, or those of the preconditioner for each class */
} solver;

static bool take_arrays(solver *s) {
    const fewcast_softmax_problem *problem = s->problem;
    size_t count = fewcast_round_up(s->design->rows, FEWCAST_CELLS);
    size_t logits = problem->ways * count;
    double *by_row = fewcast_arena_take_zeroed(s->arena, 3 * count + 3 * logits, sizeof(double));
    s->gradient = fewcast_arena_take(s->arena, (3 + 2 * HISTORY) * s->size, sizeof(double));
    if (!by_row || !s->gradient) return false;
    s->direction = s->gradient + s->size;
    s->scratch = s->direction + s->size;
    s->steps = s->scratch + s->size;
    s->differences = s->steps + HISTORY * s->size;
    double *classes = by_row;
    double *costs = classes + count;
    s->margins = costs + 2 * count;
    s->changes = s->margins + logits;
    s->rows = (fewcast_softmax_rows){.ways = problem->ways,
                                     .count = count,
                                     .margins = s->margins,
                                     .changes = s->changes,
                                     .classes = classes,
                                     .costs = costs,
                                     .residuals = s->changes + logits,
                                     .curvatures = costs + count};
    for (size_t i = 0; i < s->design->rows; i++) {
        classes[i] = problem->classes[i];
        costs[i] = problem->costs[i];
    }
    return true;
}

/* Single precision halves the cost of the products. Its rounding grows with cost x |x|^2, and stays
 * far below the tolerance within these bounds, which also keep clear of its range. */
static bool single_precision_serves(const solver *s) {
    double norm = 0;
    double cost = 0;
    for (size_t i = 0; i < s->design->rows; i++) {
        norm = fmax(norm, s->fit->norms[i]);
        cost = fmax(cost, s->problem->costs[i]);
    }
    return cost * norm > 1e-2 && cost * norm < 1e3 && cost > 1e-4 && cost < 1e4;
}

/* Tiny values become 0, since arithmetic on subnormal numbers is slow. */
static void narrow(const double *values, size_t count, float *out) {
    for (size_t i = 0; i < count; i++)
        out[i] = (float)(fabs(values[i]) > 1e-18 ? values[i] : 0);
}

/* For a small design, a BLAS would spend more on each call than on its arithmetic. */
static bool prepare_design(const solver *s) {
    enum { SMALL = 1 << 15 };
    const fewcast_design *design = s->design;
    size_t count = s->rows.count;
    bool small = count * design->stride <= SMALL;
    double *norms = s->fit->norms = fewcast_arena_take_zeroed(
        s->arena, count * (small ? design->columns + 1 : 1), sizeof *norms);
    if (!norms) return false;
    if (small) s->fit->transposed = norms + count;
    for (size_t i = 0; i < design->rows; i++) {
        const double *point = fewcast_design_point(design, i);
        norms[i] = s->kernels->dot(point, point, design->columns - 1);
        for (size_t j = 0; small && j < design->columns; j++)
            s->fit->transposed[j * count + i] = design->values[i * design->stride + j];
    }
    if (small || !single_precision_serves(s)) return true;
    size_t size = design->rows * design->stride;
    s->fit->narrowed = fewcast_arena_take(s->arena, size, sizeof(float));
    if (s->fit->narrowed) narrow(design->values, size, s->fit->narrowed);
    return s->fit->narrowed;
}

/* out (ways x count) = left (ways x terms) times right (terms x count). */
static void multiply(const solver *s, const double *left, size_t left_stride, const double *right,
                     size_t terms, size_t count, double *out) {
    size_t ways = s->rows.ways;
    if (s->fit->transposed)
        s->kernels->combine(
            &(fewcast_combination){ways, terms, count, left, left_stride, right, NULL, out});
    else
        fewcast_dgemm(FEWCAST_A_B, ways, count, terms, left, left_stride, right, count, out, count);
}

/* logits (ways x count) = the weights times each row. */
static void apply_weights(const solver *s, const double *weights, double *logits) {
    const fewcast_design *design = s->design;
    size_t ways = s->rows.ways;
    size_t count = s->rows.count;
    size_t stride = design->stride;
    if (s->fit->transposed) {
        multiply(s, weights, stride, s->fit->transposed, design->columns, count, logits);
    } else if (s->narrow) {
        float *products = s->narrow + s->size;
        narrow(weights, s->size, s->narrow);
        fewcast_sgemm(FEWCAST_A_BT, ways, design->rows, design->columns, s->narrow, stride,
                      s->fit->narrowed, stride, products, count);
        memset(logits, 0, ways * count * sizeof *logits);
        s->kernels->add_widened(products, ways * count, logits);
    } else {
        fewcast_dgemm(FEWCAST_A_BT, ways, design->rows, design->columns, weights, stride,
                      design->values, stride, logits, count);
    }
}

/* Sets the gradient to the loss's: the residuals times the rows. */
static void sum_residuals(const solver *s) {
    const fewcast_design *design = s->design;
    size_t count = s->rows.count;
    size_t stride = design->stride;
    if (!s->narrow) {
        multiply(s, s->rows.residuals, count, design->values, design->rows, stride, s->gradient);
        return;
    }
    float *residuals = s->narrow + s->size;
    narrow(s->rows.residuals, s->rows.ways * count, residuals);
    fewcast_sgemm(FEWCAST_A_B, s->rows.ways, stride, design->rows, residuals, count,
                  s->fit->narrowed, stride, s->narrow, stride);
    memset(s->gradient, 0, s->size * sizeof(double));
    s->kernels->add_widened(s->narrow, s->size, s->gradient);
    /* Rounding must not move all the intercepts together, since nothing would move them back. */
    double mean = 0;
    for (size_t at = 0; at < s->size; at += stride)
        mean += s->gradient[at] / (double)s->rows.ways;
    for (size_t at = 0; at < s->size; at += stride)
        s->gradient[at] -= mean;
}

/* The best intercepts while the other weights are zero. */
static void start_at_class_shares(const solver *s) {
    const fewcast_softmax_problem *problem = s->problem;
    double *weights = s->fit->weights;
    size_t stride = s->design->stride;
    memset(weights, 0, s->size * sizeof *weights);
    for (size_t i = 0; i < s->design->rows; i++)
        weights[problem->classes[i] * stride] += problem->costs[i];
    double first = weights[0];
    double mean = 0;
    for (size_t at = 0; at < s->size; at += stride) {
        weights[at] = log(weights[at] / first);
        mean += weights[at] / (double)problem->ways;
    }
    for (size_t at = 0; at < s->size; at += stride)
        weights[at] -= mean;
}

static void find_margins(const solver *s, const double *weights, double *margins) {
    const fewcast_design *design = s->design;
    size_t count = s->rows.count;
    apply_weights(s, weights, margins);
    double *own = s->rows.residuals;
    for (size_t i = 0; i < count; i++)
        own[i] = i < design->rows ? margins[s->problem->classes[i] * count + i] : 0;
    for (size_t c = 0; c < s->rows.ways; c++)
        s->kernels->add_scaled(-1, own, count, margins + c * count);
}

/* Leaves out the intercepts, as the penalty does. */
static double penalised_dot(const solver *s, const double *a, const double *b) {
    double sum = 0;
    for (size_t at = 1; at < s->size; at += s->design->stride)
        sum += s->kernels->dot(a + at, b + at, s->design->columns - 1);
    return sum;
}

/* From the residuals. */
static void find_gradient(solver *s) {
    const fewcast_design *design = s->design;
    sum_residuals(s);
    for (size_t at = 1; at < s->size; at += design->stride)
        s->kernels->add_scaled(1, s->fit->weights + at, design->columns - 1, s->gradient + at);
    s->stiffness = s->kernels->dot(s->rows.curvatures, s->fit->norms, s->rows.count);
    s->curvature = 0;
    for (size_t i = 0; i < design->rows; i++)
        s->curvature += s->rows.curvatures[i];
}

/* The curvature falls fast in the first steps, so the Hessian is approximated after them, and again
 * whenever it has moved far. */
static bool needs_preconditioner(const solver *s) {
    const fewcast_softmax_fit *fit = s->fit;
    if (!fit->preconditioner) return s->stiffness > STIFF && fit->iterations >= 4;
    double ratio = s->curvature / fit->curvature;
    return ratio > 2 || ratio < 0.5;
}

static fewcast_status make_preconditioner(solver *s, bool corrected, fewcast_error *err) {
    fewcast_softmax_fit *fit = s->fit;
    if (!s->owns_preconditioner)
        fit->preconditioner =
            fewcast_arena_take(s->arena, s->design->columns * s->design->stride, sizeof(double));
    if (!fit->preconditioner) return fewcast_out_of_memory(err);
    s->owns_preconditioner = true;
    fit->curvature = s->curvature;
    s->remembered = 0;
    return fewcast_softmax_invert(s->design, &s->rows, corrected, fit->preconditioner, s->arena,
                                  err);
}

/* A fit that borrows the shared inverse still finds its own corrections. Another fit's would count
 * the rows left out, and so hide how far their logits have yet to move. */
static fewcast_status update_preconditioner(solver *s, fewcast_error *err) {
    const fewcast_design *design = s->design;
    const uint32_t *classes = s->problem->classes;
    bool renewed = needs_preconditioner(s);
    bool borrowed = s->fit->preconditioner && s->fit->iterations == 0;
    if (!renewed && !borrowed) return FEWCAST_OK;
    bool corrected = fewcast_softmax_corrections_pay(design, classes, s->rows.ways);
    fewcast_status status = renewed ? make_preconditioner(s, corrected, err) : FEWCAST_OK;
    if (status != FEWCAST_OK || !corrected) return status;
    if (!s->corrections)
        s->corrections =
            fewcast_arena_take(s->arena, design->rows * design->stride, sizeof(double));
    if (!s->corrections ||
        !fewcast_softmax_find_corrections(design, classes, &s->rows, s->fit->preconditioner,
                                          s->corrections, s->arena))
        return fewcast_out_of_memory(err);
    return FEWCAST_OK;
}

static void precondition(const solver *s, const double *vector, double *out) {
    size_t stride = s->design->stride;
    if (s->fit->preconditioner) {
        multiply(s, vector, stride, s->fit->preconditioner, s->design->columns, stride, out);
        if (s->corrections)
            fewcast_softmax_correct(s->design, s->problem->classes, s->rows.ways, s->corrections,
                                    vector, out);
        return;
    }
    memcpy(out, vector, s->size * sizeof *out);
    for (size_t at = 0; at < s->size; at += stride)
        out[at] /= s->curvature;
}

static void find_direction(const solver *s) {
    size_t size = s->size;
    size_t oldest = s->remembered - fewcast_min(s->remembered, HISTORY);
    double shares[HISTORY] = {0};
    for (size_t j = 0; j < size; j++)
        s->scratch[j] = -s->gradient[j];
    for (size_t age = s->remembered; age-- > oldest;) {
        size_t k = age % HISTORY;
        shares[k] = s->inverse_products[k] * s->kernels->dot(s->steps + k * size, s->scratch, size);
        s->kernels->add_scaled(-shares[k], s->differences + k * size, size, s->scratch);
    }
    precondition(s, s->scratch, s->direction);
    for (size_t age = oldest; age < s->remembered; age++) {
        size_t k = age % HISTORY;
        double back =
            s->inverse_products[k] * s->kernels->dot(s->differences + k * size, s->direction, size);
        s->kernels->add_scaled(shares[k] - back, s->steps + k * size, size, s->direction);
    }
}

/* -slope is the squared length of the next step in the Hessian's norm. The weights' own length in
 * that norm counts only up to logits of size 1, so that large logits are still found closely. */
static bool has_converged(const solver *s, double slope) {
    const double rounding = 1e-26;
    double squares = penalised_dot(s, s->fit->weights, s->fit->weights);
    double length = squares + fmin(squares * s->stiffness, s->curvature);
    /* A weak fit has small logits, and the intercepts must be found to a share of those. */
    length *= fmin(s->stiffness, 1);
    return fabs(slope) <= TOLERANCE * TOLERANCE * length + rounding * s->curvature;
}

/* Newton's method on the slope, kept within a bracket. Leaves the residuals at the step. */
static double search_line(const solver *s, double first_slope) {
    enum { MOST_TRIALS = 100 };
    double along = penalised_dot(s, s->fit->weights, s->direction);
    double squares = penalised_dot(s, s->direction, s->direction);
    double low = 0;
    double high = INFINITY;
    double step = s->fit->preconditioner || s->stiffness < STIFF ? 1 : 4 / s->stiffness;
    for (size_t trial = 1;; trial++) {
        double loss[2];
        s->kernels->softmax(&s->rows, step, loss);
        double slope = loss[0] + along + step * squares;
        if (fabs(slope) <= -0.25 * first_slope || trial == MOST_TRIALS) return step;
        *(slope < 0 ? &low : &high) = step;
        step -= slope / (loss[1] + squares);
        if (!(step > low && step < high)) step = isinf(high) ? 2 * low : (low + high) / 2;
    }
}

static void take_step(solver *s, double step) {
    size_t size = s->size;
    size_t k = s->remembered % HISTORY;
    double *moved = s->steps + k * size;
    double *difference = s->differences + k * size;
    s->kernels->add_scaled(step, s->direction, size, s->fit->weights);
    s->kernels->add_scaled(step, s->changes, s->rows.ways * s->rows.count, s->margins);
    memcpy(difference, s->gradient, size * sizeof *difference);
    find_gradient(s);
    for (size_t j = 0; j < size; j++) {
        moved[j] = step * s->direction[j];
        difference[j] = s->gradient[j] - difference[j];
    }
    double product = s->kernels->dot(moved, difference, size);
    s->inverse_products[k] = 1 / product;
    s->remembered = product > 0 ? s->remembered + 1 : 0;
}

static bool is_stopped(const solver *s) {
    enum { LONG_ITERATION = 1000000 }; /* multiply-adds */
    const fewcast_softmax_problem *problem = s->problem;
    return problem->poll && s->size * s->design->rows > LONG_ITERATION &&
           problem->poll(problem->poll_context);
}

static fewcast_status iterate(solver *s, fewcast_error *err) {
    fewcast_softmax_fit *fit = s->fit;
    double unused[2];
    s->kernels->softmax(&s->rows, 0, unused);
    find_gradient(s);
    for (;; fit->iterations++) {
        if (is_stopped(s)) return fewcast_fail(err, FEWCAST_STOPPED, "stopped");
        fewcast_status status = update_preconditioner(s, err);
        if (status != FEWCAST_OK) return status;
        find_direction(s);
        double slope = s->kernels->dot(s->gradient, s->direction, s->size);
        fit->converged = has_converged(s, slope);
        if (fit->converged || !(slope < 0) || fit->iterations == s->problem->most_iterations)
            return FEWCAST_OK;
        find_margins(s, s->direction, s->changes);
        take_step(s, search_line(s, slope));
    }
}

fewcast_status fewcast_softmax_regress(const fewcast_softmax_problem *problem,
                                       const fewcast_softmax_fit *start, fewcast_arena *arena,
                                       fewcast_softmax_fit *out, fewcast_error *err) {
    solver s = {.problem = problem,
                .design = problem->design,
                .fit = out,
                .kernels = fewcast_kernels_in_use(),
                .arena = arena,
                .size = problem->ways * problem->design->stride};
    *out = (fewcast_softmax_fit){.weights = fewcast_arena_take(arena, s.size, sizeof(double))};
    if (!out->weights || !take_arrays(&s)) return fewcast_out_of_memory(err);
    if (start) {
        memcpy(out->weights, start->weights, s.size * sizeof(double));
        out->norms = start->norms;
        out->transposed = start->transposed;
        out->narrowed = start->narrowed;
        out->preconditioner = start->preconditioner;
        out->curvature = start->curvature;
    } else {
        if (!prepare_design(&s)) return fewcast_out_of_memory(err);
        start_at_class_shares(&s);
    }
    if (out->narrowed) {
        s.narrow =
            fewcast_arena_take_zeroed(arena, s.size + problem->ways * s.rows.count, sizeof(float));
        if (!s.narrow) return fewcast_out_of_memory(err);
    }
    find_margins(&s, out->weights, s.margins);
    return iterate(&s, err);
}
