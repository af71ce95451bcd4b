/* True accuracy: how many queries NCM gets right at each step of an episode. Scores are running
 * sums in single precision, and the few verdicts that rounding could turn are taken again in
 * double. So the counts are the same with or without a Gram matrix, on any kernels. */
#ifndef FEWCAST_CLASSIFY_NCM_COUNT_H
#define FEWCAST_CLASSIFY_NCM_COUNT_H

#include "classify/gram.h"

typedef struct fewcast_truth_request {
    const fewcast_pool *pool;
    const fewcast_episode *episode;
    size_t first_step, steps;
    size_t first_class, end_class; /* whose queries to count */
    const fewcast_gram *gram;      /* filled for the episode, or NULL */
    /* NULL, or where to copy the Gram matrix of the support rows when there is a `gram`. That is
     * cheap only here, while its rows are in the cache. All classes must be counted. */
    float *support_gram;
    const float *lengths;        /* of the pool's rows */
    bool (*poll)(void *context); /* may be NULL; true stops the count */
    void *poll_context;
} fewcast_truth_request;

/* Writes the `lengths` of a request. */
void fewcast_row_lengths(const fewcast_pool *pool, float *lengths);

/* Adds each class's right answers to `right`, which is steps x ways. */
fewcast_status fewcast_count_right(const fewcast_truth_request *request, double *right,
                                   fewcast_arena *arena, fewcast_error *err);

#endif
