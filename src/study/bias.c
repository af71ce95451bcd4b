/* Lemma 1: the squared distance between two means of k shots is too large, on average, by
 * trace(S_a + S_b) / k. Each measure is a mean over the pairs of an episode's classes. */
#include <math.h>

#include "study/population.h"
#include "study/studies.h"

/* The mean over pairs of r^2. A mean of all N rows has the lemma's bias too, with k = N. Left in,
 * it would hide a share k / N of the bias, so it is taken off: what remains is the mean of
 * (a_i - b_j) . (a_i' - b_j') over distinct rows, which owes nothing to the lemma. */
static fewcast_status prepare(const fewcast_pool *pool, const fewcast_episode *episode,
                              fewcast_arena *arena, void **shared, fewcast_error *err) {
    size_t d = pool->dimensions;
    double *truth = fewcast_arena_take(arena, 1, sizeof *truth);
    double *mean = fewcast_arena_take(arena, d, sizeof *mean);
    double *centre = fewcast_arena_take_zeroed(arena, d, sizeof *centre);
    if (!truth || !mean || !centre) return fewcast_out_of_memory(err);
    double scatter = 0;
    double noise = 0;
    for (size_t c = 0; c < episode->ways; c++) {
        noise += fewcast_population_mean(pool, episode->classes[c], mean) /
                 (double)fewcast_pool_class_size(pool, episode->classes[c]);
        for (size_t j = 0; j < d; j++) {
            double step = mean[j] - centre[j];
            centre[j] += step / (double)(c + 1);
            scatter += step * (mean[j] - centre[j]);
        }
    }
    double ways = (double)episode->ways;
    *truth = 2 * scatter / (ways - 1) - 2 * noise / ways;
    *shared = truth;
    return FEWCAST_OK;
}

static fewcast_status measure(fewcast_task *task, const fewcast_study_episode *whole, float *values,
                              fewcast_error *err) {
    const fewcast_support *support = NULL;
    fewcast_status status = fewcast_task_support(task, &support, err);
    if (status != FEWCAST_OK) return status;
    size_t ways = support->ways;
    double naive = 0;
    double lemma = 0;
    double clipped = 0;
    for (size_t a = 0; a < ways; a++)
        for (size_t b = 0; b < a; b++) {
            double distance = support->distances[a * ways + b];
            double noise =
                support->traces[a] / support->shots[a] + support->traces[b] / support->shots[b];
            naive += distance;
            lemma += noise;
            clipped += distance < noise ? 0 : distance - noise;
        }
    double pairs = (double)ways * (double)(ways - 1) / 2;
    double truth = *(const double *)whole->shared;
    double unit = whole->pool->scale * whole->pool->scale;
    values[FEWCAST_BIAS_DISTANCE] = (float)(truth / unit);
    values[FEWCAST_BIAS_MEASURED] = (float)((naive / pairs - truth) / unit);
    values[FEWCAST_BIAS_LEMMA] = (float)(lemma / pairs / unit);
    values[FEWCAST_BIAS_RESIDUAL] = (float)(((naive - lemma) / pairs - truth) / unit);
    values[FEWCAST_BIAS_CLIPPED] = (float)((clipped / pairs - truth) / unit);
    return FEWCAST_OK;
}

static void conclude(const fewcast_curves *curves, double *findings) {
    double measured = 0;
    double lemma = 0;
    double largest = NAN;
    for (size_t step = 0; step < curves->shots->count; step++) {
        const fewcast_average *residual = fewcast_curves_at(curves, step, FEWCAST_BIAS_RESIDUAL);
        if (residual->finite == 0) continue;
        measured += fewcast_curves_at(curves, step, FEWCAST_BIAS_MEASURED)->mean;
        lemma += fewcast_curves_at(curves, step, FEWCAST_BIAS_LEMMA)->mean;
        if (residual->standard_error > 0)
            largest = fmax(largest, fabs(residual->mean) / residual->standard_error);
    }
    findings[FEWCAST_BIAS_RATIO] = lemma > 0 ? measured / lemma : NAN;
    findings[FEWCAST_BIAS_LARGEST_GAP] = largest;
}

static const fewcast_measure measures[FEWCAST_BIAS_MEASURES] = {
    [FEWCAST_BIAS_DISTANCE] = {"squared_distance", "r^2 between class means, from all rows"},
    [FEWCAST_BIAS_MEASURED] = {"measured_bias", "squared distance from the shots, less r^2"},
    [FEWCAST_BIAS_LEMMA] = {"lemma_bias", "trace(S_a + S_b) / k, from the shots"},
    [FEWCAST_BIAS_RESIDUAL] = {"residual_bias", "measured_bias less lemma_bias"},
    [FEWCAST_BIAS_CLIPPED] = {"clipped_bias", "corrected squared distance clipped at 0, less r^2"},
};

const fewcast_paper_study fewcast_study_bias = {
    .study = {"bias", measures, FEWCAST_BIAS_MEASURES, prepare, measure},
    .default_ways = "2",
    .default_shots = "2,3,5,10,20,50",
    .findings = {{"bias_ratio", "measured_bias over lemma_bias, each summed over the shots"},
                 {"largest_residual", "largest mean residual_bias, in standard errors"}},
    .conclude = conclude,
};
