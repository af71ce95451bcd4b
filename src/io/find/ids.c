#include "io/find/ids.h"

#include <string.h>

#include "base/memory.h"
#include "io/find/gather.h"
#include "io/names.h"
#include "io/text/encoding.h"

size_t fewcast_find_id_column(const fewcast_columns *columns) {
    if (!columns->reader->options.ids) return SIZE_MAX;
    fewcast_choice choice = {0};
    for (size_t j = 0; j < columns->table->width; j++) {
        const fewcast_column *column = &columns->at[j];
        if (column->is_feature || j == columns->label || column->content == FEWCAST_EMPTY) continue;
        /* pandas and R leave the index unnamed, and a table without a header names nothing. */
        int rank = *column->name ? fewcast_names_row_id(column->name)
                                 : j == 0 && !fewcast_columns_repeats(columns, j);
        fewcast_columns_offer(columns, &choice, rank, j);
    }
    return choice.count > 0 ? choice.index : SIZE_MAX;
}

static fewcast_status drop_if_unreadable(fewcast_reader *reader, fewcast_status status) {
    if (status != FEWCAST_BAD_INPUT) return status;
    reader->options.ids = NULL;
    return FEWCAST_OK;
}

fewcast_status fewcast_gather_id_cell(fewcast_reader *reader, fewcast_cell cell) {
    return drop_if_unreadable(
        reader, fewcast_labels_add_text(&reader->ids, cell.text, cell.length, reader->err));
}

fewcast_status fewcast_gather_ids(fewcast_reader *reader, const fewcast_node *parent) {
    if (!reader->options.ids || !parent || parent->kind != FEWCAST_NODE_DICT) return FEWCAST_OK;
    fewcast_choice choice = {0};
    for (size_t i = 0; i < fewcast_node_entries(parent); i++)
        if (fewcast_node_rank(fewcast_node_value(parent, i)) < 2)
            fewcast_choice_offer(&choice, fewcast_names_row_id(fewcast_node_key(parent, i).text), i,
                                 "", NULL);
    if (choice.count == 0) return FEWCAST_OK;
    const fewcast_node *ids = fewcast_node_value(parent, choice.index);
    return drop_if_unreadable(reader, fewcast_gather_labels(reader, ids, &reader->ids));
}

fewcast_status fewcast_finish_ids(fewcast_reader *reader, size_t rows) {
    fewcast_row_ids *out = reader->options.ids;
    const fewcast_labels *ids = &reader->ids;
    if (!out || ids->rows != rows) return FEWCAST_OK;
    out->starts = fewcast_alloc(rows, sizeof *out->starts);
    if (!out->starts) return fewcast_out_of_memory(reader->err);
    out->count = rows;
    for (size_t row = 0; row < rows; row++) {
        const char *id = ids->names[ids->ids[row]];
        out->starts[row] = out->text.length;
        (void)fewcast_append_as_utf8(&out->text, id, strlen(id));
        fewcast_text_append(&out->text, "", 1);
    }
    return out->text.failed ? fewcast_out_of_memory(reader->err) : FEWCAST_OK;
}
