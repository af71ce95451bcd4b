/* Chooses the nodes of a fewcast_graph, and multiplies them. */
#ifndef FEWCAST_ESTIMATE_UNLABELLED_NODES_H
#define FEWCAST_ESTIMATE_UNLABELLED_NODES_H

#include "classify/classifier.h"

/* The first group of fields is as in a fewcast_graph. */
typedef struct fewcast_nodes {
    size_t shots, rows;
    uint32_t *first, *node_of, *places;
    bool *remote;

    /* Nodes x nodes: inner products about the nodes' mean. The mean of the diagonal is 1, unless
     * all nodes coincide. */
    float *gram;
} fewcast_nodes;

/* A class gives at most `class_shots` shots, and fewer where all would pass a thousand. The arrays
 * are taken from `arena`. False when out of memory. */
bool fewcast_nodes_choose(const fewcast_support_set *set, size_t step, size_t class_shots,
                          const fewcast_row_list *batch, fewcast_arena *arena, fewcast_nodes *out);

enum { FEWCAST_MOST_NEIGHBOURS = 10 };

/* Writes up to `wanted` nodes j other than `node` with the largest similarities[j] - offsets[j],
 * largest first, and returns how many. */
size_t fewcast_nearest_nodes(const float *similarities, const float *offsets, size_t count,
                             size_t node, uint32_t *nearest, size_t wanted);

#endif
