/* What classifiers and estimators may know of an episode: the vectors of its shots, and their
 * classes. The pool is left out, because it tells the class of every query. */
#ifndef FEWCAST_DATA_SUPPORT_SET_H
#define FEWCAST_DATA_SUPPORT_SET_H

#include "data/episode.h"

/* Rows in a pool's coordinates: (preprocessed row - centre) x scale. */
typedef struct fewcast_vectors {
    const float *values;
    size_t dimensions;
    const double *centre;
    double scale;
} fewcast_vectors;

/* Nested support sets: at a step, class c has the first shots[step * ways + c] of its rows. */
typedef struct fewcast_support_set {
    fewcast_vectors vectors;
    size_t ways, steps;
    const uint32_t *shots;        /* steps x ways */
    const uint32_t *rows, *start; /* class c: rows[start[c] .. start[c + 1] - 1] */
} fewcast_support_set;

static inline fewcast_vectors fewcast_pool_vectors(const fewcast_pool *pool) {
    return (fewcast_vectors){pool->values, pool->dimensions, pool->centre, pool->scale};
}

static inline const float *fewcast_vector(const fewcast_vectors *vectors, size_t row) {
    return vectors->values + row * vectors->dimensions;
}

/* Borrows from both arguments. */
static inline fewcast_support_set fewcast_support_set_of(const fewcast_pool *pool,
                                                         const fewcast_episode *episode) {
    return (fewcast_support_set){
        fewcast_pool_vectors(pool), episode->ways,         episode->steps, episode->shots,
        episode->support,           episode->support_start};
}

static inline const uint32_t *fewcast_shots_at(const fewcast_support_set *set, size_t step) {
    return set->shots + step * set->ways;
}

static inline const float *fewcast_shot(const fewcast_support_set *set, size_t c, size_t shot) {
    return fewcast_vector(&set->vectors, set->rows[set->start[c] + shot]);
}

#endif
