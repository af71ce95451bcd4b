#include "sweep/cost.h"

#include <math.h>

#include "classify/table.h"

double fewcast_truth_seconds(const fewcast_shape *shape, bool from_gram) {
    return fewcast_default_classifier()->seconds(shape, from_gram);
}

double fewcast_gram_seconds(const fewcast_pool *pool) {
    double rows = (double)pool->rows;
    /* Fresh memory is cleared, written and transposed, and is slow to come on virtual machines. */
    return fewcast_products_seconds(rows, (double)pool->dimensions) +
           6 * rows * rows / FEWCAST_STREAM_RATE;
}

double fewcast_estimator_seconds(const fewcast_shape *shape, const fewcast_job *job) {
    double rows = shape->ways * shape->mean_shots;
    double products = rows * shape->ways;
    double from_features =
        (rows / FEWCAST_PLAIN_RATE + 2 * products / FEWCAST_PRODUCT_RATE) * shape->dimensions;
    double each_step =
        (3000 + 4 * products) / FEWCAST_PLAIN_RATE + from_features / fmin(shape->steps, 10);
    double once = 0;
    for (size_t e = 0; e < job->estimators.count; e++) {
        const fewcast_estimator *estimator = &job->estimators.items[e];
        if (estimator->needs_queries) once += from_features * shape->queries / shape->mean_shots;
        each_step += estimator->seconds ? estimator->seconds(shape, job->draws)
                                        : fewcast_passes_seconds(shape);
    }
    if (job->study) {
        once += from_features * shape->class_size / shape->mean_shots;
        each_step += 10 * from_features;
    }
    return once + shape->steps * each_step;
}
