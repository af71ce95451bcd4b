/* Figure 1: how far each covariance model, fitted to the shots, is from the Gaussian of all the
 * class's rows, within the subspace of the episode. */
#include <math.h>

#include "kernels/linalg.h"
#include "study/projector.h"
#include "study/studies.h"

/* Variances below this share of the mean variance are the rounding of single-precision data. */
static const double SINGULAR = 1e-9;

/* A Gaussian in the subspace, with its covariance as a lower Cholesky factor. */
typedef struct gaussian {
    double *mean, *factor;
    bool singular;
} gaussian;

static bool take_gaussian(size_t p, fewcast_arena *arena, gaussian *out) {
    out->mean = fewcast_arena_take_zeroed(arena, p, sizeof(double));
    out->factor = fewcast_arena_take_zeroed(arena, p * p, sizeof(double));
    return out->mean && out->factor;
}

static void factorise(size_t p, gaussian *g) {
    double trace = 0;
    for (size_t t = 0; t < p; t++)
        trace += g->factor[t * p + t];
    g->singular = !fewcast_cholesky(p, g->factor, SINGULAR * trace / (double)p);
}

static double log_determinant(size_t p, const gaussian *g) {
    double sum = 0;
    for (size_t t = 0; t < p; t++)
        sum += 2 * log(g->factor[t * p + t]);
    return sum;
}

/* |L^-1 v|^2, for a `v` that is zero before `first`; spoils `v`. */
static double whitened_norm(size_t p, const double *factor, size_t first, double *v) {
    double norm = 0;
    for (size_t t = first; t < p; t++) {
        for (size_t s = first; s < t; s++)
            v[t] -= factor[t * p + s] * v[s];
        v[t] /= factor[t * p + t];
        norm += v[t] * v[t];
    }
    return norm;
}

/* trace(truth^-1 fit), where a NULL `fit` is the identity. */
static double whitened_trace(size_t p, const gaussian *truth, const double *fit, double *work) {
    double trace = 0;
    for (size_t column = 0; column < p; column++) {
        for (size_t t = column; t < p; t++)
            work[t] = fit ? fit[t * p + column] : t == column;
        trace += whitened_norm(p, truth->factor, column, work);
    }
    return trace;
}

/* Adds KL(fit || truth) to `sums`, for the spherical models of `variances` and the full `fit`. */
static void add_divergences(size_t p, const gaussian *fit, const double *variances,
                            const gaussian *truth, double *work, double *sums) {
    double common = INFINITY;
    double precision = 0;
    if (!truth->singular) {
        for (size_t t = 0; t < p; t++)
            work[t] = fit->mean[t] - truth->mean[t];
        common = whitened_norm(p, truth->factor, 0, work) + log_determinant(p, truth) - (double)p;
        precision = whitened_trace(p, truth, NULL, work);
    }
    for (size_t model = 0; model < FEWCAST_COVARIANCE_FULL; model++)
        sums[model] +=
            (common + variances[model] * precision - (double)p * log(variances[model])) / 2;
    sums[FEWCAST_COVARIANCE_FULL] +=
        truth->singular || fit->singular
            ? INFINITY
            : (common + whitened_trace(p, truth, fit->factor, work) - log_determinant(p, fit)) / 2;
}

/* `centred` has room for the rows x p `points`. */
static void fit_all_rows(size_t p, const float *points, size_t rows, double *centred,
                         gaussian *truth) {
    double weight = 1 / sqrt((double)rows - 1);
    for (size_t i = 0; i < rows; i++)
        for (size_t t = 0; t < p; t++)
            truth->mean[t] += points[i * p + t];
    for (size_t t = 0; t < p; t++)
        truth->mean[t] /= (double)rows;
    for (size_t i = 0; i < rows; i++)
        for (size_t t = 0; t < p; t++)
            centred[i * p + t] = weight * (points[i * p + t] - truth->mean[t]);
    fewcast_dgemm(FEWCAST_AT_B, p, p, rows, centred, p, centred, p, truth->factor, p);
    truth->singular = true;
    if (rows > p) factorise(p, truth);
}

static fewcast_status add_class(const fewcast_task *task, const fewcast_support *support,
                                const fewcast_subspace *subspace,
                                const fewcast_study_episode *whole, size_t c, double *sums,
                                fewcast_error *err) {
    const fewcast_pool *pool = whole->pool;
    size_t p = subspace->dimensions;
    size_t class_index = whole->episode->classes[c];
    size_t rows = fewcast_pool_class_size(pool, class_index);
    gaussian fit = {.singular = true};
    gaussian truth = {0};
    const float *points = fewcast_projector_points(whole->shared, task, subspace, c);
    double *work = fewcast_arena_take(task->arena, rows * p, sizeof *work);
    if (!points || !work || !take_gaussian(p, task->arena, &fit) ||
        !take_gaussian(p, task->arena, &truth))
        return fewcast_out_of_memory(err);
    fit_all_rows(p, points, rows, work, &truth);

    for (size_t i = support->first[c]; i < support->first[c + 1]; i++) {
        const float *point = points + (support->pool_rows[i] - pool->class_start[class_index]) * p;
        for (size_t t = 0; t < p; t++)
            fit.mean[t] += point[t] / (double)support->shots[c];
    }
    /* A one-shot class borrows the covariance that the others pool. */
    size_t freedom = support->shots[c] > 1 ? support->shots[c] - 1 : support->rows - support->ways;
    if (freedom >= p) {
        fewcast_subspace_covariance(subspace, support, c, fit.factor);
        factorise(p, &fit);
    }
    const double variances[] = {[FEWCAST_COVARIANCE_IDENTITY] = pool->scale * pool->scale,
                                [FEWCAST_COVARIANCE_SHARED] = subspace->shared_variance,
                                [FEWCAST_COVARIANCE_ISOTROPIC] = subspace->variances[c]};
    add_divergences(p, &fit, variances, &truth, work, sums);
    return FEWCAST_OK;
}

static fewcast_status prepare(const fewcast_pool *pool, const fewcast_episode *episode,
                              fewcast_arena *arena, void **shared, fewcast_error *err) {
    *shared = fewcast_projector_create(pool, episode, arena);
    return *shared ? FEWCAST_OK : fewcast_out_of_memory(err);
}

static fewcast_status measure(fewcast_task *task, const fewcast_study_episode *whole, float *values,
                              fewcast_error *err) {
    const fewcast_support *support = NULL;
    const fewcast_subspace *subspace = NULL;
    for (size_t model = 0; model < FEWCAST_COVARIANCES; model++)
        values[model] = NAN;
    fewcast_status status = fewcast_task_support(task, &support, err);
    if (status != FEWCAST_OK || support->most_shots < 2) return status;
    status = fewcast_task_subspace(task, &subspace, err);
    if (status != FEWCAST_OK || subspace->dimensions == 0) return status;

    double sums[FEWCAST_COVARIANCES] = {0};
    for (size_t c = 0; status == FEWCAST_OK && c < support->ways; c++) {
        fewcast_arena_mark mark = fewcast_arena_here(task->arena);
        status = add_class(task, support, subspace, whole, c, sums, err);
        fewcast_arena_rewind(task->arena, mark);
    }
    for (size_t model = 0; model < FEWCAST_COVARIANCES; model++)
        values[model] = (float)(sums[model] / (double)support->ways);
    return status;
}

static bool full_leads(const fewcast_curves *curves, size_t step) {
    const fewcast_average *full = fewcast_curves_at(curves, step, FEWCAST_COVARIANCE_FULL);
    const fewcast_average *shared = fewcast_curves_at(curves, step, FEWCAST_COVARIANCE_SHARED);
    return full->finite > full->infinite && full->mean < shared->mean;
}

static void conclude(const fewcast_curves *curves, double *findings) {
    size_t step = curves->shots->count;
    while (step > 0 && full_leads(curves, step - 1))
        step--;
    bool found = step < curves->shots->count && curves->shots->values[step] > 0;
    double axes = (double)curves->ways - 1;
    findings[FEWCAST_KL_OVERTAKES] = found ? (double)curves->shots->values[step] : NAN;
    findings[FEWCAST_KL_RULE] = curves->ways > 0 ? axes * axes : NAN;
}

static const fewcast_measure measures[FEWCAST_COVARIANCES] = {
    [FEWCAST_COVARIANCE_IDENTITY] = {"kl_identity", "KL divergence of the identity covariance"},
    [FEWCAST_COVARIANCE_SHARED] = {"kl_shared", "KL divergence of one variance for all classes"},
    [FEWCAST_COVARIANCE_ISOTROPIC] = {"kl_isotropic", "KL divergence of one variance a class"},
    [FEWCAST_COVARIANCE_FULL] = {"kl_full", "KL divergence of each class's full covariance"},
};

const fewcast_paper_study fewcast_study_kl = {
    .study = {"kl", measures, FEWCAST_COVARIANCES, prepare, measure},
    .default_ways = "5",
    .default_shots = "2:50",
    .may_be_infinite = true,
    .findings = {{"full_overtakes_shared", "fewest shots from which kl_full stays below kl_shared"},
                 {"paper_rule_shots", "(ways - 1)^2, past which the paper turns to full"}},
    .conclude = conclude,
};
