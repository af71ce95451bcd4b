/* Memory that the ranks of a node share. Every call is collective over all ranks, and gives them
 * one status. */
#ifndef FEWCAST_MPI_HOST_H
#define FEWCAST_MPI_HOST_H

#include <mpi.h>
#include <stdbool.h>

#include "base/error.h"

typedef struct fewcast_host fewcast_host;

/* `segments` is the most times that it will be asked for memory. */
fewcast_status fewcast_host_create(MPI_Comm all, size_t segments, fewcast_host **out,
                                   fewcast_error *err);
/* Releases all the memory that it gave out. Accepts NULL. */
void fewcast_host_free(fewcast_host *node);
/* Not collective. True on one rank of each node, rank 0 among them. */
bool fewcast_host_leads(const fewcast_host *node);

/* Zeroed and page-aligned. NULL on a node with one rank, and where sharing fails, of which rank 0
 * is warned. */
void *fewcast_host_share(fewcast_host *node, size_t bytes, fewcast_warnings *warnings);

/* Sends rank 0's `*data` to all and points `*data` at the copy: one a node where that can be
 * shared. On success the node has taken over rank 0's allocation. */
fewcast_status fewcast_host_spread(fewcast_host *node, void **data, size_t bytes,
                                   fewcast_warnings *warnings, fewcast_error *err);

#endif
