/* Scores one tile of a class's queries through the steps of an episode. For count.c. */
#ifndef FEWCAST_CLASSIFY_NCM_TILE_H
#define FEWCAST_CLASSIFY_NCM_TILE_H

#include "classify/classifier.h"
#include "kernels/kernels.h"

/* Rows of products with the tile's queries, whose running sums give each class's score. Class c
 * has the terms start[c] onwards, and term t is the row at bases[c] + index[t] x stride. */
typedef struct fewcast_terms {
    const float **bases;
    const uint32_t *index, *start;
    const uint32_t *counts; /* steps x ways: the terms summed by each step */
    size_t stride;
} fewcast_terms;

typedef struct fewcast_tile {
    size_t own;   /* the queries' class in the episode */
    size_t count; /* columns; the terms can be read up to the next multiple of FEWCAST_LANES */
    /* The columns' rows in the pool. Without `rows` they run on from `first_row`, and only those
     * that are the episode's queries count. */
    const uint32_t *rows;
    uint32_t first_row;
} fewcast_tile;

/* A query whose margin lies within its rounding error of 0. */
typedef struct fewcast_near_tie {
    uint32_t step, own, row;
} fewcast_near_tie;

/* Rounding moves a query's margin by at most slope x its length + floor. */
typedef struct fewcast_error_bound {
    float slope, floor;
} fewcast_error_bound;

/* The sum of a class's shots at one step, and the terms that give its products with queries. */
typedef struct fewcast_class_sum {
    size_t shots, terms;
    double term_lengths;  /* in all */
    double squared;       /* its squared norm */
    double squared_bound; /* at least that; what the rounding of `squared` is relative to */
} fewcast_class_sum;

typedef struct fewcast_scorer {
    const fewcast_count_request *request;
    const fewcast_kernels *kernels;
    fewcast_arena *arena;
    double *right;
    size_t width;                /* the most columns in a tile */
    float *weights, *levels;     /* steps x ways */
    fewcast_error_bound *bounds; /* a step */
    float *sums, *margins, *zeros;
    const float **additions, **upcoming;
    fewcast_near_tie *ties;
    size_t tie_count;
} fewcast_scorer;

/* False when out of memory. */
bool fewcast_scorer_init(fewcast_scorer *scorer, const fewcast_count_request *request,
                         double *right, fewcast_arena *arena);
/* Needed for every step and class before a tile is scored. */
void fewcast_scorer_set_class(fewcast_scorer *scorer, size_t step, size_t c,
                              const fewcast_class_sum *sum);
fewcast_status fewcast_score_tile(fewcast_scorer *scorer, const fewcast_terms *terms,
                                  const fewcast_tile *tile, fewcast_error *err);
/* Classifies the near ties in double precision; the counts are whole only after this. */
fewcast_status fewcast_scorer_flush(fewcast_scorer *scorer, fewcast_error *err);

#endif
