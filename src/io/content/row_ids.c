#include "io/content/row_ids.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

fewcast_status fewcast_row_ids_copy(const fewcast_row_ids *ids, fewcast_row_ids *out,
                                    fewcast_error *err) {
    *out = (fewcast_row_ids){0};
    if (ids->count == 0) return FEWCAST_OK;
    fewcast_text_append(&out->text, ids->text.data, ids->text.length);
    out->starts = fewcast_alloc(ids->count, sizeof *out->starts);
    if (!out->starts || out->text.failed) return fewcast_out_of_memory(err);
    memcpy(out->starts, ids->starts, ids->count * sizeof *out->starts);
    out->count = ids->count;
    return FEWCAST_OK;
}

void fewcast_row_ids_clear(fewcast_row_ids *ids) {
    fewcast_text_free(&ids->text);
    free(ids->starts);
    *ids = (fewcast_row_ids){0};
}
