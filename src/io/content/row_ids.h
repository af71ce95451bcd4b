/* What a file calls its rows: ids, file names or an index. */
#ifndef FEWCAST_IO_CONTENT_ROW_IDS_H
#define FEWCAST_IO_CONTENT_ROW_IDS_H

#include "base/text.h"

/* Starts as {0}, which is a file without ids. */
typedef struct fewcast_row_ids {
    fewcast_text text; /* UTF-8; each id ends in NUL */
    size_t *starts;
    size_t count;
} fewcast_row_ids;

/* NULL without ids. */
static inline const char *fewcast_row_id(const fewcast_row_ids *ids, size_t row) {
    return row < ids->count ? ids->text.data + ids->starts[row] : NULL;
}

/* The caller clears `out`, on failure too. */
fewcast_status fewcast_row_ids_copy(const fewcast_row_ids *ids, fewcast_row_ids *out,
                                    fewcast_error *err);
void fewcast_row_ids_clear(fewcast_row_ids *ids);

#endif
