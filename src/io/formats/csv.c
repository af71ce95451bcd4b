/* Delimited text: CSV, TSV and plain columns. */
#include "io/formats/parsers.h"

static void close_table(void *table) {
    fewcast_delimited_close(table);
}

fewcast_status fewcast_parse_csv(fewcast_reader *reader, fewcast_node *root) {
    (void)root;
    fewcast_delimited *table = fewcast_reader_hold(reader, sizeof *table, close_table);
    if (!table) return fewcast_out_of_memory(reader->err);
    reader->table = table;
    fewcast_status status =
        fewcast_delimited_open(table, &reader->input, !reader->wants_labels_only, reader->err);
    if (status != FEWCAST_OK) return status;
    if (table->separator == '\n')
        fewcast_reader_note(reader, "format: text, one cell a line");
    else if (table->separator == '\t' || table->separator == ' ')
        fewcast_reader_note(reader, "format: text parted by %s",
                            table->separator == ' ' ? "spaces" : "tabs");
    else
        fewcast_reader_note(reader, "format: text parted by '%c'", table->separator);
    if (table->lines.encoding) fewcast_reader_note(reader, "encoding: %s", table->lines.encoding);
    return FEWCAST_OK;
}
