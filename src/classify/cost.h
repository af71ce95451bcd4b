/* A rough model of one core, which chooses paths and sizes blocks. It counts operations and never
 * reads a clock, so that the same job always takes the same path. */
#ifndef FEWCAST_CLASSIFY_COST_H
#define FEWCAST_CLASSIFY_COST_H

#include <math.h>
#include <stdbool.h>
#include <stddef.h>

#include "data/pool.h"

/* In a second: multiply-adds in large products of single and of double precision, floats streamed
 * from memory, and steps of ordinary code. */
#define FEWCAST_PRODUCT_RATE 4e10
#define FEWCAST_DOUBLE_RATE 1.5e10
#define FEWCAST_STREAM_RATE 2e9
#define FEWCAST_PLAIN_RATE 1e9

/* A typical episode. */
typedef struct fewcast_shape {
    double ways, dimensions;
    double steps;
    double most_shots, mean_shots; /* a class: at the last step, and over the steps */
    double class_size, queries;    /* a class */
    double spread;                 /* as from fewcast_typical_spread, or 0 */
} fewcast_shape;

/* How far a few of the rows lie from the centre, in the user's units. */
static inline double fewcast_typical_spread(const fewcast_pool *pool) {
    enum { SAMPLE = 16 };
    double squares = 0;
    for (size_t i = 0; i < SAMPLE; i++) {
        const float *row = fewcast_pool_row(pool, i * pool->rows / SAMPLE);
        for (size_t j = 0; j < pool->dimensions; j++)
            squares += (double)row[j] * row[j];
    }
    return sqrt(squares / SAMPLE) / pool->scale;
}

/* One fit. */
typedef struct fewcast_fit_size {
    double ways, shots, dimensions; /* shots of all classes */
    double unlabelled;
    double spread;
    double iterations; /* that the fit to all the shots took; 0 before it, or if it has none */
} fewcast_fit_size;

static inline fewcast_fit_size fewcast_typical_fit(const fewcast_shape *shape) {
    return (fewcast_fit_size){.ways = shape->ways,
                              .shots = shape->ways * shape->mean_shots,
                              .dimensions = shape->dimensions,
                              .spread = shape->spread};
}

/* The dimensions that the shots span. */
static inline double fewcast_fit_rank(const fewcast_fit_size *size) {
    return size->shots < size->dimensions ? size->shots : size->dimensions;
}

/* To multiply every pair of so many rows. */
static inline double fewcast_products_seconds(double rows, double dimensions) {
    return rows * rows * dimensions / 2 / FEWCAST_PRODUCT_RATE;
}

/* For a few passes over the products of a step's shots with its means. */
static inline double fewcast_passes_seconds(const fewcast_shape *shape) {
    return 5 * shape->ways * shape->mean_shots * shape->ways / FEWCAST_PLAIN_RATE;
}

#endif
