#include "io/content/reader.h"

#include <assert.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

enum { BASE_BUDGET = 1 << 20 };

void fewcast_reader_note(const fewcast_reader *reader, const char *format, ...) {
    if (!reader->options.notes) return;
    char line[1024];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    for (char *at = line; *at; at++)
        if ((unsigned char)*at < ' ') *at = ' ';
    fewcast_text_printf(reader->options.notes, "%s\n", line);
}

static fewcast_status refuse_expansion(const fewcast_reader *reader) {
    return fewcast_refuse(reader->err,
                          "the file has %" PRIu64 " bytes and claims more than %d values for each, "
                          "which is the limit",
                          reader->input.saved_size, FEWCAST_MOST_EXPANSION);
}

fewcast_status fewcast_reader_spend(fewcast_reader *reader, double amount) {
    reader->budget -= amount;
    return reader->budget >= 0 ? FEWCAST_OK : refuse_expansion(reader);
}

fewcast_status fewcast_reader_start(fewcast_reader *reader, uint64_t rows, uint64_t dimensions) {
    if ((double)rows * (double)dimensions > reader->budget) return refuse_expansion(reader);
    return fewcast_matrix_start(&reader->matrix, rows, dimensions, reader->err);
}

/* One line too many, whose text no other line has, is a heading. */
static bool starts_with_heading(const fewcast_reader *reader, uint64_t rows) {
    const fewcast_labels *labels = &reader->labels;
    if (!reader->may_have_heading || labels->rows != rows + 1) return false;
    for (size_t row = 1; row < labels->rows; row++)
        if (labels->ids[row] == labels->ids[0]) return false;
    return true;
}

fewcast_status fewcast_reader_check_labels(fewcast_reader *reader, uint64_t rows) {
    fewcast_labels *labels = &reader->labels;
    if (labels->rows == rows || rows == 0) return FEWCAST_OK;
    if (labels->rows == 0 && reader->options.labels_optional) return FEWCAST_OK;
    if (labels->rows == 0)
        return fewcast_refuse(reader->err,
                              "found %" PRIu64 " rows of features but no labels; name their file "
                              "with --labels, or their place with --labels-key or --label-column",
                              rows);
    if (starts_with_heading(reader, rows)) {
        fewcast_warn(reader->warnings, "the first line of the labels, '%s', is taken as a heading",
                     labels->names[0]);
        return fewcast_labels_keep(labels, 1, rows, reader->err);
    }
    const char *file = reader->options.labels;
    return fewcast_refuse(reader->err, "there are %" PRIu64 " rows of features but %zu labels%s%s",
                          rows, labels->rows, file ? " in " : "",
                          file ? fewcast_input_name(file) : "");
}

fewcast_status fewcast_reader_open(fewcast_reader *reader, const char *path) {
    fewcast_status status = fewcast_input_open(&reader->input, path, reader->err);
    reader->budget = BASE_BUDGET + FEWCAST_MOST_EXPANSION * (double)reader->input.saved_size;
    return status;
}

void *fewcast_reader_hold(fewcast_reader *reader, size_t size, void (*close)(void *state)) {
    assert(!reader->format_state);
    reader->close_format = close;
    reader->format_state = fewcast_arena_take_zeroed(&reader->arena, 1, size);
    return reader->format_state;
}

void fewcast_reader_close(fewcast_reader *reader) {
    if (reader->format_state) reader->close_format(reader->format_state);
    reader->format_state = reader->table = NULL;
    reader->next_record = NULL;
    fewcast_arena_free(&reader->arena);
    fewcast_input_close(&reader->input);
}
