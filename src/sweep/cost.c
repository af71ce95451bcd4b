#include "sweep/cost.h"

#include <math.h>

#include "classify/held_out.h"
#include "estimate/unlabelled/posterior.h"

double fewcast_truth_seconds(const fewcast_shape *shape, const fewcast_job *job, bool from_gram) {
    size_t count = 0;
    const fewcast_classifier *classifiers = fewcast_job_classifiers(job, &count);
    double seconds = 0;
    for (size_t k = 0; k < count; k++)
        seconds += classifiers[k].seconds(shape, from_gram);
    return seconds;
}

double fewcast_gram_seconds(const fewcast_pool *pool) {
    double rows = (double)pool->rows;
    /* Fresh memory is cleared, written and transposed, and is slow to come on virtual machines. */
    return fewcast_products_seconds(rows, (double)pool->dimensions) +
           6 * rows * rows / FEWCAST_STREAM_RATE;
}

/* For all the steps. A classifier with a shortcut costs no more than its estimators say. */
static double folds_seconds(const fewcast_shape *shape, const fewcast_estimators *list,
                            const fewcast_classifier *classifier) {
    bool balanced = false;
    bool single = false;
    for (size_t e = 0; e < list->count && !classifier->hold_out; e++) {
        balanced |= list->items[e].needs_balanced_folds || list->items[e].has_forecast;
        single |= list->items[e].needs_single_folds;
    }
    return (balanced ? fewcast_hold_out_seconds(classifier, shape, FEWCAST_FOLDS_BALANCED) : 0) +
           (single ? fewcast_hold_out_seconds(classifier, shape, FEWCAST_FOLDS_SINGLE) : 0);
}

/* For one step. The classifiers share the posterior, and each labels the rows. */
static double unlabelled_seconds(const fewcast_shape *shape, const fewcast_job *job, double rows) {
    size_t users = 0;
    for (size_t e = 0; e < job->estimators.count; e++)
        users += job->estimators.items[e].has_forecast || job->estimators.items[e].needs_unlabelled;
    if (users == 0 || rows == 0) return 0;
    fewcast_shape labelling = *shape;
    labelling.queries = rows / shape->ways;
    return fewcast_posterior_seconds(shape, rows) +
           (double)users * fewcast_truth_seconds(&labelling, job, false) / shape->steps;
}

double fewcast_estimator_seconds(const fewcast_shape *shape, const fewcast_job *job,
                                 double unlabelled) {
    double rows = shape->ways * shape->mean_shots;
    double products = rows * shape->ways;
    double from_features =
        (rows / FEWCAST_PLAIN_RATE + 2 * products / FEWCAST_PRODUCT_RATE) * shape->dimensions;
    double each_step =
        (3000 + 4 * products) / FEWCAST_PLAIN_RATE + from_features / fmin(shape->steps, 10);
    double once = 0;
    size_t count = 0;
    const fewcast_classifier *classifiers = fewcast_job_classifiers(job, &count);
    for (size_t k = 0; k < count; k++) {
        once += folds_seconds(shape, &job->estimators, &classifiers[k]);
        for (size_t e = 0; e < job->estimators.count; e++) {
            const fewcast_estimator *estimator = &job->estimators.items[e];
            if (!fewcast_estimator_serves(estimator, &classifiers[k])) continue;
            if (estimator->needs_queries)
                once += from_features * shape->queries / shape->mean_shots;
            each_step += estimator->seconds ? estimator->seconds(shape, job->draws)
                                            : fewcast_passes_seconds(shape);
        }
    }
    if (job->study) {
        once += from_features * shape->class_size / shape->mean_shots;
        each_step += 10 * from_features * (double)count;
    }
    return once + shape->steps * (each_step + unlabelled_seconds(shape, job, unlabelled));
}
