#include "sweep/cost.h"

#include <math.h>

/* A second of one core: multiply-adds in large single-precision products, floats streamed from
 * memory, and steps of ordinary code. */
static const double PRODUCT_RATE = 4e10;
static const double STREAM_RATE = 2e9;
static const double PLAIN_RATE = 1e9;

static double products_seconds(double rows, double dimensions) {
    return rows * rows * dimensions / 2 / PRODUCT_RATE;
}

double fewcast_truth_seconds(const fewcast_shape *shape, bool from_gram) {
    double ways = shape->ways;
    if (from_gram) return ways * ways * shape->most_shots * (shape->class_size + 100) / STREAM_RATE;
    double shots = ways * shape->most_shots;
    double terms = (ways - 1) * shape->steps;
    bool nested = fewcast_nesting_pays((size_t)ways, (size_t)shots, (size_t)shape->steps,
                                       (size_t)shape->dimensions);
    return terms * ways * shape->queries * (shape->dimensions + 8) / PRODUCT_RATE +
           (ways * shape->queries + shots) * shape->dimensions / STREAM_RATE +
           (nested ? products_seconds(shots, shape->dimensions) : 0);
}

double fewcast_gram_seconds(const fewcast_pool *pool) {
    double rows = (double)pool->rows;
    /* Fresh memory is cleared, written and transposed, and is slow to come on virtual machines. */
    return products_seconds(rows, (double)pool->dimensions) + 6 * rows * rows / STREAM_RATE;
}

static double gaussian_seconds(const fewcast_shape *shape, uint64_t asked_draws) {
    double ways = shape->ways;
    double draws = (double)fewcast_draws_per_class((size_t)ways, asked_draws);
    if (ways <= FEWCAST_FEW_BOUNDARIES + 1) return ways * 400 * ceil(draws / 10000) / PLAIN_RATE;
    double cells = ways * ways * fmin(ways - 1, shape->dimensions);
    double batched_draws = fmax(draws / 4, 2 * FEWCAST_BATCH);
    double scaling_steps = 100;
    return cells * ((batched_draws + 4 * scaling_steps) / PRODUCT_RATE + 3 / PLAIN_RATE) +
           ways * ways * batched_draws / STREAM_RATE;
}

double fewcast_estimator_seconds(const fewcast_shape *shape, const fewcast_job *job) {
    double rows = shape->ways * shape->mean_shots;
    double products = rows * shape->ways;
    double from_features = (rows / PLAIN_RATE + 2 * products / PRODUCT_RATE) * shape->dimensions;
    double each_step = (3000 + 4 * products) / PLAIN_RATE + from_features / fmin(shape->steps, 10);
    double once = 0;
    for (size_t e = 0; e < job->estimators.count; e++) {
        const fewcast_estimator *estimator = &job->estimators.items[e];
        if (estimator->needs_queries)
            once += from_features * shape->queries / shape->mean_shots;
        else if (estimator->is_gaussian || estimator->has_interval)
            each_step += gaussian_seconds(shape, job->draws);
        if (!estimator->is_gaussian) each_step += 5 * products / PLAIN_RATE;
    }
    if (job->study) {
        once += from_features * shape->class_size / shape->mean_shots;
        each_step += 10 * from_features;
    }
    return once + shape->steps * each_step;
}

bool fewcast_nesting_pays(size_t ways, size_t rows, size_t steps, size_t dimensions) {
    enum { MOST_ROWS = 6000 };
    /* With more classes than dimensions the means are flat, which needs double precision. */
    if (rows > MOST_ROWS || ways > dimensions) return false;
    double nesting = products_seconds((double)rows, (double)dimensions);
    double each_step =
        (double)rows * (double)dimensions * (4 / PLAIN_RATE + 8 * (double)ways / PRODUCT_RATE);
    return nesting < each_step * ((double)steps + 1) / 2;
}
