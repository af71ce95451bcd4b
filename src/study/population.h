/* What all the rows of a class say, which the studies take as the truth. In the pool's scale. */
#ifndef FEWCAST_STUDY_POPULATION_H
#define FEWCAST_STUDY_POPULATION_H

#include "base/arena.h"
#include "data/pool.h"

/* Writes the class's mean and returns the trace of its covariance (divisor rows - 1). */
double fewcast_population_mean(const fewcast_pool *pool, size_t class_index, double *mean);

/* The product of each of the class's rows with each of `count` vectors: rows x count, taken from
 * `arena`. NULL when out of memory. */
float *fewcast_population_products(const fewcast_pool *pool, size_t class_index,
                                   const float *vectors, size_t count, fewcast_arena *arena);

#endif
