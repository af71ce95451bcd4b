/* A rough model of one core, which chooses paths and sizes blocks. It counts operations and never
 * reads a clock, so that the same job always takes the same path. */
#ifndef FEWCAST_SWEEP_COST_H
#define FEWCAST_SWEEP_COST_H

#include "job/job.h"

/* A typical episode. */
typedef struct fewcast_shape {
    double ways, dimensions;
    double steps;
    double most_shots, mean_shots; /* a class: at the last step, and over the steps */
    double class_size, queries;    /* a class */
} fewcast_shape;

double fewcast_truth_seconds(const fewcast_shape *shape, bool from_gram);
double fewcast_gram_seconds(const fewcast_pool *pool);
/* For all the steps. */
double fewcast_estimator_seconds(const fewcast_shape *shape, const fewcast_job *job);

/* Whether to take an episode's supports from the Gram matrix of its `rows` support rows. That
 * rounds differently, so the answer is the same whether or not the bank's matrix is at hand. */
bool fewcast_nesting_pays(size_t ways, size_t rows, size_t steps, size_t dimensions);

#endif
