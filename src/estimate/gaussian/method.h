/* The Gaussian method of Bendou et al. (GRETSI 2023), as docs/method.md defines it. This module
 * holds its steps, special cases and rules; a back end supplies linear algebra and integration.
 * Three rules that need no episode are in numerics/: SMACOF's stopping rule in mds.c, coincidence
 * in mds.h and voronoi.c, and the number of draws in integrator.c. */
#ifndef FEWCAST_ESTIMATE_GAUSSIAN_METHOD_H
#define FEWCAST_ESTIMATE_GAUSSIAN_METHOD_H

#include <math.h>

#include "estimate/task.h"
#include "numerics/voronoi.h"

/* Axes are dropped where a singular value is below 1e-5 of the largest; this is its square. */
#define FEWCAST_RANK_FLOOR 1e-10

/* One use of a back end, which keeps its own state after this, its first member. It solves `steps`
 * steps from the task's on, one a lane. An array of lanes has `width` places. */
typedef struct fewcast_gaussian_run {
    const struct fewcast_gaussian_backend *backend;
    fewcast_task *task;
    fewcast_arena *arena; /* rewound after each distance */
    size_t steps, width;

    /* Set by `project`. */
    size_t dimensions;             /* p; may be 0 */
    const double *variances;       /* ways x lanes: v_c = trace(C_c) / p */
    const double *shared_variance; /* lanes: their mean, weighted by k_c - 1 */
} fewcast_gaussian_run;

/* Covariances that are integrated together: `full`, or those that are multiples of I. */
typedef struct fewcast_gaussian_pass {
    bool full;
    size_t count;
    fewcast_covariance kinds[FEWCAST_MAX_SPREADS];
    fewcast_factor pooled; /* what one-shot classes borrow, with `full` */
    /* As bits. A back end clears the lanes that it cannot solve, and they stay unsolved. */
    unsigned lanes;
    double sums[FEWCAST_MAX_SPREADS * FEWCAST_CELLS]; /* count x lanes: of the classes' shares */
} fewcast_gaussian_pass;

typedef struct fewcast_gaussian_backend {
    /* Projects the shots onto the span of the means' differences. Some class has two shots. */
    fewcast_status (*project)(fewcast_gaussian_run *run, fewcast_error *err);
    /* Sets the points: the projected means, or by MDS at the corrected distances. */
    void (*place_at_means)(fewcast_gaussian_run *run);
    fewcast_status (*place_by_mds)(fewcast_gaussian_run *run, fewcast_distance distance,
                                   fewcast_error *err);
    /* Rotates the points onto the projected means, by orthogonal Procrustes. */
    fewcast_status (*rotate)(fewcast_gaussian_run *run, fewcast_error *err);
    /* Factors C_c, in the run's arena. For a one-shot class it is the pooled covariance, and all of
     * a team's ranks call together. NULL if the back end takes equal shots alone. */
    fewcast_status (*factor)(fewcast_gaussian_run *run, size_t class_index, fewcast_factor *out,
                             fewcast_error *err);
    /* Adds up the share of each class's Gaussian that is nearest to its own point. */
    fewcast_status (*integrate)(fewcast_gaussian_run *run, fewcast_gaussian_pass *pass,
                                fewcast_error *err);
} fewcast_gaussian_backend;

/* Solves the task's wanted and unsolved models into `out`, which has a place for each step: those
 * of one distance, or of all given FEWCAST_DISTANCES. */
fewcast_status fewcast_gaussian_solve(fewcast_gaussian_run *run, fewcast_distance only,
                                      fewcast_gaussians *out, fewcast_error *err);

/* Replaces FEWCAST_COVARIANCE_BY_RULE by the paper's choice for the task. */
static inline fewcast_covariance fewcast_choose_covariance(fewcast_covariance asked,
                                                           const fewcast_task *task) {
    if (asked != FEWCAST_COVARIANCE_BY_RULE) return asked;
    size_t ways = task->set->ways;
    for (size_t c = 0; c < ways; c++)
        if (fewcast_task_shots(task)[c] <= (ways - 1) * (ways - 1))
            return FEWCAST_COVARIANCE_SHARED;
    return FEWCAST_COVARIANCE_FULL;
}

/* The rest is for back ends. */

/* How many of the first `most` eigenvalues of the means' scatter, largest first, are axes. */
size_t fewcast_count_axes(const double *values, size_t most, double rounding);

/* Turns each class's sum of squares over `dimensions` into a variance. Returns the pooled variance,
 * which one-shot classes get. */
double fewcast_pool_variances(const fewcast_task *task, size_t dimensions, double *squares);

/* `squared` is R, and `noise` is trace(S_a) / k_a + trace(S_b) / k_b: R's bias by Lemma 1. */
static inline double fewcast_corrected_distance(fewcast_distance kind, double squared,
                                                double noise) {
    if (kind == FEWCAST_DISTANCE_NAIVE) return squared;
    if (squared <= noise) return 0;
    double unbiased = squared - noise;
    return kind == FEWCAST_DISTANCE_PAPER ? unbiased : unbiased * unbiased / squared;
}

/* Writes pass->count x width standard deviations, which scale the class's draws. The run's `width`
 * is passed as a constant, so that the loops are unrolled. */
static inline void fewcast_class_spreads(const fewcast_gaussian_run *run,
                                         const fewcast_gaussian_pass *pass, size_t class_index,
                                         size_t width, double *restrict spreads) {
    for (size_t s = 0; s < pass->count; s++, spreads += width) {
        const double *variances = NULL;
        if (pass->kinds[s] == FEWCAST_COVARIANCE_SHARED) variances = run->shared_variance;
        if (pass->kinds[s] == FEWCAST_COVARIANCE_ISOTROPIC)
            variances = run->variances + class_index * width;
        /* The identity is in the user's units; a full covariance has its size in its factor. */
        double fixed = pass->full ? 1 : run->task->set->vectors.scale;
        for (size_t l = 0; !variances && l < width; l++)
            spreads[l] = fixed;
        for (size_t l = 0; variances && l < width; l++)
            spreads[l] = sqrt(variances[l]);
    }
}

/* Adds one class's shares to the pass, for a back end of one lane. */
fewcast_status fewcast_integrate_class(fewcast_gaussian_run *run, fewcast_gaussian_pass *pass,
                                       const fewcast_voronoi *cells, size_t class_index,
                                       fewcast_error *err);

#endif
