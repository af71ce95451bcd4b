/* What a classifier provides. Each defines one of these, and has a row in table.c. */
#ifndef FEWCAST_CLASSIFY_CLASSIFIER_H
#define FEWCAST_CLASSIFY_CLASSIFIER_H

#include "classify/cost.h"
#include "classify/gram.h"
#include "classify/support.h"

/* The queries of an episode to classify, at some of its steps. */
typedef struct fewcast_count_request {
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
} fewcast_count_request;

typedef enum fewcast_folds {
    FEWCAST_FOLDS_BALANCED, /* fold i holds out shot i mod k_c of every class */
    FEWCAST_FOLDS_SINGLE    /* one shot at a time */
} fewcast_folds;

typedef struct fewcast_classifier {
    const char *name;
    /* Fits to the shots of a step, and writes the class of each of `count` rows of `queries`, which
     * are in the set's coordinates. A tie goes to the first class. */
    fewcast_status (*label)(const fewcast_support_set *set, size_t step,
                            const fewcast_vectors *queries, const uint32_t *rows, size_t count,
                            uint32_t *labels, fewcast_arena *arena, fewcast_error *err);
    /* To count an episode's correct answers at all its steps. */
    double (*seconds)(const fewcast_shape *shape, bool from_gram);

    /* Shortcuts for the functions of evaluate.h, which must give what `label` would. Either may be
     * NULL. */
    fewcast_status (*count_correct)(const fewcast_count_request *request, double *correct,
                                    fewcast_arena *arena, fewcast_error *err);
    fewcast_status (*hold_out)(const fewcast_support *support, fewcast_folds folds, double *shares,
                               fewcast_arena *arena, fewcast_error *err);
} fewcast_classifier;

#endif
