/* The ids that a file gives its rows. They are optional, so ones that cannot be read are dropped.
 */
#ifndef FEWCAST_IO_FIND_IDS_H
#define FEWCAST_IO_FIND_IDS_H

#include "io/find/columns.h"

/* The column of ids; SIZE_MAX without one, or when the reader wants none. */
size_t fewcast_find_id_column(const fewcast_columns *columns);
fewcast_status fewcast_gather_id_cell(fewcast_reader *reader, fewcast_cell cell);
/* Appends the ids that an entry of `parent` holds: of a record, or beside an array of features. */
fewcast_status fewcast_gather_ids(fewcast_reader *reader, const fewcast_node *parent);
/* Hands the ids to `options.ids`, if there is one for each of `rows`. */
fewcast_status fewcast_finish_ids(fewcast_reader *reader, size_t rows);

#endif
