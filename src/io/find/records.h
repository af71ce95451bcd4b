/* Records: the lines of JSON Lines, a list of {"name_class", "features"}, (vector, label) pairs. */
#ifndef FEWCAST_IO_FIND_RECORDS_H
#define FEWCAST_IO_FIND_RECORDS_H

#include "io/content/reader.h"

/* Whether the node is a list of records: dicts or pairs, with a vector or a class's rows, and a
 * label. */
bool fewcast_holds_records(const fewcast_node *node);
fewcast_status fewcast_gather_records(fewcast_reader *reader, const fewcast_node *list);
/* Those that `reader->next_record` yields, one at a time. */
fewcast_status fewcast_gather_record_stream(fewcast_reader *reader);

#endif
