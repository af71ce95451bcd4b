/* The probability that an unlabelled row belongs to each class, or to none. Rounds of messages over
 * the graph refine it, each through small networks. It knows no classifier.
 * tools/fit/posterior.py repeats the arithmetic. */
#ifndef FEWCAST_ESTIMATE_UNLABELLED_POSTERIOR_H
#define FEWCAST_ESTIMATE_UNLABELLED_POSTERIOR_H

#include "estimate/task.h"
#include "estimate/unlabelled/batch.h"
#include "estimate/unlabelled/graph.h"
#include "numerics/network.h"

enum { FEWCAST_ROUNDS = 5, FEWCAST_ROUND_CONTEXT = 32, FEWCAST_ROUND_HIDDEN = 20 };

/* What the other nodes say of a row and an outcome. */
enum {
    FEWCAST_MESSAGE_SIMILARITY, /* to the outcome's nodes, on average */
    FEWCAST_MESSAGE_MEAN_MARGIN,
    FEWCAST_MESSAGE_RIDGE,
    FEWCAST_MESSAGE_RIDGE_MARGIN,
    FEWCAST_MESSAGE_RIDGE_RELATIVE, /* to the outcome's size */
    FEWCAST_MESSAGE_NEIGHBOURS,
    FEWCAST_MESSAGE_NEIGHBOURS_RELATIVE,
    FEWCAST_MESSAGE_PROBABILITY, /* of the round before */
    FEWCAST_MESSAGE_LOG_PROBABILITY,
    FEWCAST_MESSAGES
};

/* An outcome in a round: the graph's inputs, then these. */
enum {
    FEWCAST_SUMMARY_AT_SHOTS = FEWCAST_OUTCOME_INPUTS, /* each smoother's mean at its own shots */
    FEWCAST_SUMMARY_AT_ROWS = FEWCAST_SUMMARY_AT_SHOTS + FEWCAST_SMOOTHERS, /* and its own rows */
    FEWCAST_SUMMARY_CONFIDENCE = FEWCAST_SUMMARY_AT_ROWS + FEWCAST_SMOOTHERS,
    FEWCAST_SUMMARY_TIGHTNESS,
    FEWCAST_SUMMARY_LOG_SIZE, /* beside the usual class's */
    FEWCAST_SUMMARY_LOG_ROWS, /* likewise */
    FEWCAST_SUMMARIES
};

enum { FEWCAST_ROUND_INPUTS = FEWCAST_MESSAGES + FEWCAST_ROW_PAIR_INPUTS + FEWCAST_ROW_INPUTS };

/* `context` and `settings` turn the summaries of an outcome and of the task into the biases, the
 * output weights and the offset of the layer `pair`, which runs on each row. */
typedef struct fewcast_round_weights {
    float context[FEWCAST_LAYER(2 * FEWCAST_SUMMARIES + 1, FEWCAST_ROUND_CONTEXT)];
    float settings[FEWCAST_LAYER(FEWCAST_ROUND_CONTEXT, 2 * FEWCAST_ROUND_HIDDEN + 1)];
    float pair[FEWCAST_LAYER(FEWCAST_ROUND_INPUTS, FEWCAST_ROUND_HIDDEN)];
} fewcast_round_weights;

typedef struct fewcast_posterior_weights {
    fewcast_round_weights rounds[FEWCAST_ROUNDS];
} fewcast_posterior_weights;

extern const fewcast_posterior_weights fewcast_fitted_posterior;

typedef struct fewcast_posterior {
    fewcast_row_batch batch;
    fewcast_graph graph;
    float *rounds;    /* FEWCAST_ROUNDS x outcomes x graph.rows */
    float *summaries; /* outcomes x FEWCAST_SUMMARIES, in the last round */
} fewcast_posterior;

/* For one of the batches of task->unlabelled. The arrays are taken from task->arena. */
fewcast_status fewcast_posterior_run(const fewcast_posterior_weights *weights,
                                     const fewcast_task *task, size_t batch, fewcast_posterior *out,
                                     fewcast_error *err);
/* For the first batch, with the fitted weights. The task keeps it. */
fewcast_status fewcast_task_posterior(fewcast_task *task, const fewcast_posterior **out,
                                      fewcast_error *err);

/* Of the graph's rows. */
static inline float *fewcast_posterior_after(const fewcast_posterior *posterior, size_t round,
                                             size_t outcome) {
    const fewcast_graph *graph = &posterior->graph;
    return posterior->rounds + (round * (graph->ways + 1) + outcome) * graph->rows;
}

static inline float *fewcast_posterior_of(const fewcast_posterior *posterior, size_t outcome) {
    return fewcast_posterior_after(posterior, FEWCAST_ROUNDS - 1, outcome);
}

/* For any row of the batch. A copy has the outcome of the node that it copies. */
double fewcast_posterior_at(const fewcast_posterior *posterior, size_t row, size_t outcome);

/* A rough cost of a batch, as in classify/cost.h. */
double fewcast_posterior_seconds(const fewcast_shape *shape, double unlabelled);

#endif
