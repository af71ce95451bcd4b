/* The two-class bound: the plug-in estimate of the error rate 1 - Phi(r / 2 sigma) nears it as
 * 1 / sqrt(k). Each measure is a mean over the pairs of an episode's classes. */
#include <math.h>

#include "numerics/score.h"
#include "study/population.h"
#include "study/studies.h"

typedef struct truth {
    const float **products; /* a class: its rows x ways, each row times each true mean */
    double *error_rates;    /* ways x ways, below the diagonal */
} truth;

/* From the two classes' coordinates along one axis, whose unit does not matter. */
static double error_rate(const fewcast_moments *a, const fewcast_moments *b) {
    if (a->count + b->count <= 2) return NAN;
    double gap = fabs(a->mean - b->mean);
    double deviation = sqrt((a->squares + b->squares) / (double)(a->count + b->count - 2));
    return gap > 0 ? fewcast_normal_cdf(-gap / (2 * deviation)) : 0.5;
}

static double true_coordinate(const truth *known, size_t ways, size_t own, size_t other, size_t row,
                              double sign) {
    const float *products = known->products[own] + row * ways;
    return sign * ((double)products[own] - products[other]);
}

/* Centred on the first, so that their differences survive single precision. */
static float *true_means(const fewcast_pool *pool, const fewcast_episode *episode,
                         fewcast_arena *arena) {
    size_t d = pool->dimensions;
    double *origin = fewcast_arena_take(arena, d, sizeof *origin);
    double *mean = fewcast_arena_take(arena, d, sizeof *mean);
    float *means = fewcast_arena_take_zeroed(arena, episode->ways * d, sizeof *means);
    if (!origin || !mean || !means) return NULL;
    fewcast_population_mean(pool, episode->classes[0], origin);
    for (size_t c = 1; c < episode->ways; c++) {
        fewcast_population_mean(pool, episode->classes[c], mean);
        for (size_t j = 0; j < d; j++)
            means[c * d + j] = (float)(mean[j] - origin[j]);
    }
    return means;
}

static fewcast_moments all_rows_along(const fewcast_pool *pool, const fewcast_episode *episode,
                                      const truth *known, size_t own, size_t other, double sign) {
    fewcast_moments moments = {0};
    for (size_t row = 0; row < fewcast_pool_class_size(pool, episode->classes[own]); row++)
        fewcast_moments_add(&moments, true_coordinate(known, episode->ways, own, other, row, sign));
    return moments;
}

static fewcast_status prepare(const fewcast_pool *pool, const fewcast_episode *episode,
                              fewcast_arena *arena, void **shared, fewcast_error *err) {
    size_t ways = episode->ways;
    truth *known = fewcast_arena_take(arena, 1, sizeof *known);
    const float *means = true_means(pool, episode, arena);
    if (!known || !means) return fewcast_out_of_memory(err);
    known->products = fewcast_arena_take(arena, ways, sizeof *known->products);
    known->error_rates = fewcast_arena_take(arena, ways * ways, sizeof *known->error_rates);
    if (!known->products || !known->error_rates) return fewcast_out_of_memory(err);
    for (size_t a = 0; a < ways; a++) {
        known->products[a] =
            fewcast_population_products(pool, episode->classes[a], means, ways, arena);
        if (!known->products[a]) return fewcast_out_of_memory(err);
        for (size_t b = 0; b < a; b++) {
            fewcast_moments first = all_rows_along(pool, episode, known, a, b, 1);
            fewcast_moments second = all_rows_along(pool, episode, known, b, a, -1);
            known->error_rates[a * ways + b] = error_rate(&first, &second);
        }
    }
    *shared = known;
    return FEWCAST_OK;
}

/* A class's shots along the axis of the true means, and along that of the shots' own means. */
typedef struct coordinates {
    fewcast_moments true_axis, own_axis;
} coordinates;

static coordinates shots_along(const fewcast_study_episode *whole, const fewcast_support *support,
                               const truth *known, size_t own, size_t other, double sign) {
    coordinates found = {{0}, {0}};
    size_t first_row = whole->pool->class_start[whole->episode->classes[own]];
    for (size_t i = support->first[own]; i < support->first[own + 1]; i++) {
        size_t row = support->pool_rows[i] - first_row;
        fewcast_moments_add(&found.true_axis,
                            true_coordinate(known, support->ways, own, other, row, sign));
        fewcast_moments_add(&found.own_axis, sign * (support->products[own * support->rows + i] -
                                                     support->products[other * support->rows + i]));
    }
    return found;
}

static fewcast_status measure(fewcast_task *task, const fewcast_study_episode *whole, float *values,
                              fewcast_error *err) {
    const truth *known = whole->shared;
    const fewcast_support *support = NULL;
    fewcast_status status = fewcast_task_support(task, &support, err);
    if (status != FEWCAST_OK) return status;
    fewcast_moments means[FEWCAST_BOUND_MEASURES] = {{0}};
    for (size_t a = 0; a < support->ways; a++)
        for (size_t b = 0; b < a; b++) {
            double rate = known->error_rates[a * support->ways + b];
            fewcast_moments_add(&means[FEWCAST_BOUND_ERROR_RATE], rate);
            if (support->shots[a] + support->shots[b] <= 2) continue;
            coordinates first = shots_along(whole, support, known, a, b, 1);
            coordinates second = shots_along(whole, support, known, b, a, -1);
            fewcast_moments_add(&means[FEWCAST_BOUND_TRUE_AXIS],
                                fabs(error_rate(&first.true_axis, &second.true_axis) - rate));
            fewcast_moments_add(&means[FEWCAST_BOUND_UNCORRECTED],
                                fabs(error_rate(&first.own_axis, &second.own_axis) - rate));
        }
    for (size_t m = 0; m < FEWCAST_BOUND_MEASURES; m++)
        values[m] = means[m].count > 0 ? (float)means[m].mean : NAN;
    return FEWCAST_OK;
}

/* Least squares, of the log of the mean against the log of the shots. */
static double slope(const fewcast_curves *curves, size_t measure_index) {
    fewcast_moments x = {0};
    fewcast_moments y = {0};
    double cross = 0;
    for (size_t step = 0; step < curves->shots->count; step++) {
        double mean = fewcast_curves_at(curves, step, measure_index)->mean;
        if (!(mean > 0) || curves->shots->values[step] == 0) continue;
        double x_step = log(curves->shots->values[step]) - x.mean;
        fewcast_moments_add(&x, log(curves->shots->values[step]));
        fewcast_moments_add(&y, log(mean));
        cross += x_step * (log(mean) - y.mean);
    }
    return x.count > 1 ? cross / x.squares : NAN;
}

static void conclude(const fewcast_curves *curves, double *findings) {
    findings[FEWCAST_BOUND_TRUE_AXIS] = slope(curves, FEWCAST_BOUND_TRUE_AXIS);
    findings[FEWCAST_BOUND_UNCORRECTED] = slope(curves, FEWCAST_BOUND_UNCORRECTED);
}

static const fewcast_measure measures[FEWCAST_BOUND_MEASURES] = {
    [FEWCAST_BOUND_TRUE_AXIS] = {"error_true_axis",
                                 "absolute error of the plug-in along the axis of the true means"},
    [FEWCAST_BOUND_UNCORRECTED] = {"error_uncorrected",
                                   "absolute error of the uncorrected plug-in in full dimension"},
    [FEWCAST_BOUND_ERROR_RATE] = {"error_rate", "1 - Phi(r / 2 sigma), from all rows"},
};

const fewcast_paper_study fewcast_study_bound = {
    .study = {"bound", measures, FEWCAST_BOUND_MEASURES, prepare, measure},
    .default_ways = "2",
    .default_shots = "2,3,5,7,10,15,20,30,50",
    .findings = {{"slope_true_axis", "slope of log mean error_true_axis against log shots"},
                 {"slope_uncorrected", "slope of log mean error_uncorrected against log shots"}},
    .conclude = conclude,
};
