/* Finding the features and labels in what a format has read. Each call gathers them in the reader.
 */
#ifndef FEWCAST_IO_FIND_FIND_H
#define FEWCAST_IO_FIND_FIND_H

#include "io/content/reader.h"

fewcast_status fewcast_find_in_tree(fewcast_reader *reader, const fewcast_node *root);
/* These read `reader->table`. A file of labels alone has one a line, all on one line, or a column.
 */
fewcast_status fewcast_find_table_rows(fewcast_reader *reader);
fewcast_status fewcast_find_table_labels(fewcast_reader *reader);

#endif
