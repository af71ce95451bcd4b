/* Memory that the ranks of a node share. Every call is collective over all ranks, and gives them
 * one status. */
#ifndef FEWCAST_CLUSTER_NODE_H
#define FEWCAST_CLUSTER_NODE_H

#include <stdbool.h>

#include "base/error.h"

typedef struct fewcast_node fewcast_node;

/* `segments` is the most times that it will be asked for memory. */
fewcast_status fewcast_node_create(size_t segments, fewcast_node **out, fewcast_error *err);
/* Releases all the memory that it gave out. Accepts NULL. */
void fewcast_node_free(fewcast_node *node);
/* Not collective. True on one rank of each node, rank 0 among them. */
bool fewcast_node_leads(const fewcast_node *node);

/* Zeroed and page-aligned. NULL on a node with one rank, and where sharing fails, of which rank 0
 * is warned. */
void *fewcast_node_share(fewcast_node *node, size_t bytes, fewcast_warnings *warnings);

/* Sends rank 0's `*data` to all and points `*data` at the copy: one a node where that can be
 * shared. On success the node has taken over rank 0's allocation. */
fewcast_status fewcast_node_spread(fewcast_node *node, void **data, size_t bytes,
                                   fewcast_warnings *warnings, fewcast_error *err);

/* Sends rank 0's bytes to all. */
void fewcast_broadcast(void *data, size_t bytes);

#endif
