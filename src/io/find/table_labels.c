/* Labels in a text file of their own. */
#include <inttypes.h>
#include <string.h>

#include "io/find/columns.h"
#include "io/find/find.h"
#include "io/names.h"

enum { MOST_TITLE_ROWS = 8 };

static bool is_header(const fewcast_columns *columns, size_t row) {
    const fewcast_delimited *table = columns->table;
    const fewcast_read_options *options = &columns->reader->options;
    const char *wanted = options->label_column ? options->label_column : options->labels_key;
    const fewcast_row *cells = &table->sample[row];
    if (cells->count + 1 < table->width || cells->count > table->width + 1) return false;
    for (size_t j = 0; j < cells->count; j++) {
        const char *text = cells->cells[j].text;
        bool named =
            fewcast_names_labels(text) || (wanted && fewcast_same_name(text, wanted) &&
                                           !fewcast_cell_number(cells->cells[j], &(double){0}));
        if (table->width > 1 && row == 0) /* pandas leaves the index unnamed */
            named = named || fewcast_names_identifier(text) || (j == 0 && !*text);
        for (size_t i = row + 1; named && i < table->sample_size; i++)
            named = strcmp(fewcast_columns_cell(columns, i, j).text, text) != 0;
        /* Further down a list, or as short as "y", such a word is a class. */
        if (named && (table->width > 1 || fewcast_name_in(text, "label labels") ||
                      (row == 0 && text[1] != '\0')))
            return true;
    }
    return false;
}

static void find_header(fewcast_columns *columns) {
    const fewcast_delimited *table = columns->table;
    for (size_t row = 0; row < table->sample_size && row < MOST_TITLE_ROWS; row++) {
        if (!is_header(columns, row)) continue;
        columns->header = &table->sample[row];
        columns->first = row + 1;
        return;
    }
    while (table->sample[columns->first].commented)
        columns->first++;
}

static fewcast_status find_unnamed_label(fewcast_columns *columns) {
    fewcast_choice choice = {0};
    for (size_t j = 0; j < columns->table->width; j++) {
        const char *name = columns->at[j].name;
        if (fewcast_columns_cell(columns, columns->first, j).length == 0) continue;
        bool index = fewcast_names_identifier(name) || fewcast_columns_counts(columns, j);
        fewcast_columns_offer(columns, &choice, index ? 1 : 2 + fewcast_columns_repeats(columns, j),
                              j);
    }
    columns->label = choice.index;
    return fewcast_choice_check(&choice, "labels", "--label-column", columns->reader->err);
}

static fewcast_status read_single_line(fewcast_reader *reader, const fewcast_row *row) {
    fewcast_status status = FEWCAST_OK;
    size_t count = row->count - (row->cells[row->count - 1].length == 0);
    for (size_t j = 0; status == FEWCAST_OK && j < count; j++)
        status = fewcast_labels_add_text(&reader->labels, row->cells[j].text, row->cells[j].length,
                                         reader->err);
    return status;
}

fewcast_status fewcast_find_table_labels(fewcast_reader *reader) {
    fewcast_delimited *table = reader->table;
    fewcast_columns *columns = &(fewcast_columns){.reader = reader, .table = table};
    find_header(columns);
    if (table->sample_size == 1 && !columns->header) return read_single_line(reader, table->sample);
    if (columns->first == table->sample_size) return FEWCAST_OK;
    fewcast_status status = fewcast_columns_name(columns);
    if (status == FEWCAST_OK) status = fewcast_columns_find_named_label(columns);
    if (status == FEWCAST_OK && columns->label == SIZE_MAX) status = find_unnamed_label(columns);
    if (status != FEWCAST_OK) return status;
    if (*columns->at[columns->label].name)
        fewcast_reader_note(reader, "labels: the column '%s'", columns->at[columns->label].name);
    reader->may_have_heading = !columns->header;
    for (table->next_sample = columns->first; status == FEWCAST_OK;) {
        const fewcast_row *row = NULL;
        status = fewcast_delimited_next(table, &row, reader->err);
        if (status != FEWCAST_OK || !row) break;
        fewcast_cell label = fewcast_row_cell(row, columns->label);
        status = fewcast_columns_check_width(columns, row);
        if (status == FEWCAST_OK)
            status =
                fewcast_labels_add_text(&reader->labels, label.text, label.length, reader->err);
        if (status != FEWCAST_OK) fewcast_error_prefix(reader->err, "line %" PRIu64, row->line);
    }
    return status;
}
