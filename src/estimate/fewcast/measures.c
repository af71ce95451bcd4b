#include "estimate/fewcast/regression.h"

/* The logarithm of a squared length, outside the pool's scale. */
static float log_length(const fewcast_support *support, double squared) {
    return (float)(log(fewcast_at_least(squared, 1e-30)) - 2 * log(support->pool->scale));
}

/* Returns the mean squared distance between means. */
static double measure_layout(const fewcast_support *support, float *measures) {
    size_t ways = support->ways;
    double count = (double)ways, sum = 0, squares = 0, nearest_sum = 0;
    for (size_t c = 0; c < ways; c++) {
        double total = 0, nearest = INFINITY;
        for (size_t j = 0; j < ways; j++) {
            total += support->distances[c * ways + j];
            if (j != c) nearest = fewcast_at_most(nearest, support->distances[c * ways + j]);
        }
        sum += total;
        squares += total * total;
        nearest_sum += sqrt(nearest);
    }
    double mean = sum > 0 ? sum / (count * (count - 1)) : 0;
    measures[FEWCAST_MEASURE_NEAREST] = sum > 0 ? (float)(nearest_sum / count / sqrt(mean)) : 0;
    measures[FEWCAST_MEASURE_UNEVENNESS] =
        sum > 0 ? (float)sqrt(fewcast_at_least(count * squares / (sum * sum) - 1, 0)) : 0;
    return mean;
}

void fewcast_regression_measure(const fewcast_support *support, const fewcast_evidence *evidence,
                                double accuracy, float *measures) {
    for (size_t m = 0; m < FEWCAST_REGRESSORS; m++)
        measures[m] = NAN;
    double distance = measure_layout(support, measures);
    if (!evidence) {
        measures[FEWCAST_MEASURE_DISTANCE] = log_length(support, distance);
        return;
    }
    double noise = 2 * evidence->margins.trace / evidence->shots;
    measures[FEWCAST_MEASURE_ESTIMATE] = (float)fewcast_angle(accuracy);
    measures[FEWCAST_MEASURE_NAIVE] = evidence->inputs[FEWCAST_TASK_GUESSES + FEWCAST_GUESS_NAIVE];
    measures[FEWCAST_MEASURE_TRACE] = log_length(support, evidence->margins.trace);
    measures[FEWCAST_MEASURE_SPREAD] = log_length(support, evidence->margins.spread);
    measures[FEWCAST_MEASURE_GAP] =
        log_length(support, fewcast_at_least(distance - noise, distance / 20));
}
