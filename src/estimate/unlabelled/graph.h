/* The shots and a batch of unlabelled rows as the nodes of one graph. Nothing in it changes with a
 * rotation, shift or scaling of the features. After any change here, tools/fit must make the
 * weights again. */
#ifndef FEWCAST_ESTIMATE_UNLABELLED_GRAPH_H
#define FEWCAST_ESTIMATE_UNLABELLED_GRAPH_H

#include "classify/classifier.h"

/* Ways to predict a node's class from the classes of all other nodes, each a matrix of weights. */
typedef enum {
    FEWCAST_SMOOTHER_SIMILARITY, /* cosines about the nodes' mean, in their standard deviations */
    FEWCAST_SMOOTHER_RIDGE,      /* kernel ridge regression, with the node left out */
    FEWCAST_SMOOTHER_NEIGHBOURS, /* the mean of the nearest nodes */
    FEWCAST_SMOOTHERS
} fewcast_smoother;

/* What the shots alone say of a row and a class. For the foreign outcome, the margins and the
 * cohesion and overlap below tell how well rows resemble any class. */
enum {
    FEWCAST_PAIR_MEAN_MARGIN, /* 0 for the class with the nearest mean, and else below */
    FEWCAST_PAIR_SHOT_MARGIN, /* likewise for the class of the most similar shot */
    FEWCAST_PAIR_SIMILARITY,  /* to the class's shots, on average */
    FEWCAST_ROW_PAIR_INPUTS
};

enum { FEWCAST_ROW_BEST_SHOT, FEWCAST_ROW_LENGTH, FEWCAST_ROW_DENSITY, FEWCAST_ROW_INPUTS };

enum {
    FEWCAST_OUTCOME_IS_FOREIGN,
    FEWCAST_OUTCOME_INVERSE_SHOTS,
    FEWCAST_OUTCOME_LOG_SHOTS,
    FEWCAST_OUTCOME_COHESION, /* how much more its shots resemble each other than the others */
    FEWCAST_OUTCOME_OVERLAP,  /* how much they resemble the others */
    FEWCAST_OUTCOME_LOG_WAYS,
    FEWCAST_OUTCOME_LOG_ROWS,
    FEWCAST_OUTCOME_LOG_SPREAD, /* of the cosines, which falls with the effective dimension */
    FEWCAST_OUTCOME_INPUTS
};

/* The nodes are the shots, class by class, and then the rows. A class with many shots gives only
 * its first ones, and a row that nearly copies an earlier node, or equals any shot, gives none. A
 * row has ways + 1 outcomes: the classes, and last "foreign", which is none of them. */
typedef struct fewcast_graph {
    size_t ways, shots, rows;
    uint32_t *first;   /* ways + 2: outcome c has the nodes first[c] .. first[c + 1] - 1 */
    uint32_t *node_of; /* for each row of the batch: its node, or the node that it copies */
    uint32_t *places;  /* rows: the place in the batch */
    bool *remote; /* for each row of the batch: so far from the shots that it must be foreign */
    float *gram;  /* nodes x nodes: inner products about their mean, of mean 1 on the diagonal */

    float *smoothers;      /* FEWCAST_SMOOTHERS x nodes x nodes, with zero diagonals */
    float *pair_inputs;    /* outcomes x FEWCAST_ROW_PAIR_INPUTS x rows */
    float *row_inputs;     /* FEWCAST_ROW_INPUTS x rows */
    float *outcome_inputs; /* outcomes x FEWCAST_OUTCOME_INPUTS */
} fewcast_graph;

/* The work is cubic in the nodes. `batch` may be empty. The arrays are taken from `arena`. */
fewcast_status fewcast_graph_build(const fewcast_support_set *set, size_t step,
                                   const fewcast_row_list *batch, fewcast_arena *arena,
                                   fewcast_graph *out, fewcast_error *err);

static inline size_t fewcast_graph_nodes(const fewcast_graph *graph) {
    return graph->shots + graph->rows;
}

static inline size_t fewcast_graph_shots(const fewcast_graph *graph, size_t outcome) {
    return graph->first[outcome + 1] - graph->first[outcome];
}

static inline float *fewcast_graph_smoother(const fewcast_graph *graph, fewcast_smoother which) {
    return graph->smoothers + which * fewcast_graph_nodes(graph) * fewcast_graph_nodes(graph);
}

static inline float *fewcast_graph_pairs(const fewcast_graph *graph, size_t outcome, size_t input) {
    return graph->pair_inputs + (outcome * FEWCAST_ROW_PAIR_INPUTS + input) * graph->rows;
}

#endif
