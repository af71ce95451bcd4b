/* From the nodes that were chosen to rows of the matrix and to labels. */
#ifndef FEWCAST_IO_FIND_GATHER_H
#define FEWCAST_IO_FIND_GATHER_H

#include "io/content/reader.h"

/* Appends every vector of a numeric node to the matrix, which it starts if need be. */
fewcast_status fewcast_gather_rows(fewcast_reader *reader, const fewcast_node *node);
/* How many vectors that is. */
fewcast_status fewcast_count_rows(fewcast_reader *reader, const fewcast_node *node, uint64_t *rows);
/* Appends a label, or those of a list, a vector or a one-hot matrix. */
fewcast_status fewcast_gather_labels(fewcast_reader *reader, const fewcast_node *node,
                                     fewcast_labels *labels);
/* The same for exactly one label, which then serves `rows` rows. */
fewcast_status fewcast_gather_label(fewcast_reader *reader, const fewcast_node *node, size_t rows);

#endif
