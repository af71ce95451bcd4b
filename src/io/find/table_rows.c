/* Features in delimited text. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "io/find/columns.h"
#include "io/find/find.h"
#include "io/find/ids.h"
#include "io/names.h"
#include "io/text/decimal.h"

typedef struct {
    double *values;
    size_t count, capacity;
} vector;

static fewcast_status refuse_cell(const fewcast_columns *columns, size_t column, const vector *row,
                                  fewcast_cell cell) {
    const char *name = columns->at[column].name;
    const char *hint = "";
    if (cell.length == 3 && strncmp(cell.text, "...", 3) == 0)
        hint = "; the vector was shortened when it was printed, so save it with tolist()";
    else if (fewcast_cell_number(cell, &(double){0}))
        hint = "; other numbers have another decimal mark";
    fewcast_error *err = columns->reader->err;
    fewcast_error_set(err, cell.length ? "not a number: '%.*s'%s" : "missing",
                      (int)fewcast_min(cell.length, 40), cell.text, hint);
    return fewcast_refuse(err, "the value at row %zu, column %zu (counting from 0)%s%s%s is %s",
                          columns->reader->matrix.rows, row->count, *name ? ", under '" : "", name,
                          *name ? "'," : "", err ? err->message : "");
}

static inline fewcast_status add_number(const fewcast_columns *columns, size_t column,
                                        fewcast_cell cell, char point, vector *row) {
    if (row->count == row->capacity) {
        double *grown = fewcast_realloc(row->values, 2 * row->count + 2, sizeof *grown);
        if (!grown) return fewcast_out_of_memory(columns->reader->err);
        *row = (vector){grown, row->count, 2 * row->count + 2};
    }
    if (!fewcast_parse_decimal(cell.text, cell.length, point, &row->values[row->count]))
        return refuse_cell(columns, column, row, cell);
    row->count++;
    return FEWCAST_OK;
}

/* Takes lists as Python, NumPy, PyTorch, JSON and PostgreSQL print them. */
static fewcast_status parse_vector(const fewcast_columns *columns, size_t column, fewcast_cell cell,
                                   vector *row) {
    const char *at = fewcast_cell_vector(cell);
    if (!at) at = cell.text;
    bool enclosed = at > cell.text;
    const char *ends = cell.text[0] == '(' ? ")" : "]}";
    for (;;) {
        if (strncmp(at, "np.float", 8) == 0 && strlen(at) > 11) at += 11; /* np.float32( */
        size_t length = strcspn(at, ",; \t\n]})");
        fewcast_status status = add_number(columns, column, (fewcast_cell){at, length}, '.', row);
        if (status != FEWCAST_OK) return status;
        at += length;
        at += *at == ')' && (*ends != ')' || at[1]);
        at += strspn(at, " \t\n");
        at += *at == ',' || *at == ';';
        at += strspn(at, " \t\n");
        if (*at == '\0' || (enclosed && strchr(ends, *at))) break;
    }
    if (!strchr(at, '[')) return FEWCAST_OK;
    return fewcast_refuse(columns->reader->err, "a cell holds several vectors");
}

static fewcast_status parse_features(const fewcast_columns *columns, const fewcast_row *line,
                                     vector *row) {
    size_t width = columns->table->width;
    row->count = 0;
    for (size_t j = 0; j < width; j++) {
        if (!columns->at[j].is_feature) continue;
        if (j >= line->count)
            return fewcast_refuse(columns->reader->err,
                                  "found %zu cell%s, where other lines have %zu", line->count,
                                  line->count == 1 ? "" : "s", width);
        fewcast_status status = columns->at[j].content == FEWCAST_VECTORS
                                    ? parse_vector(columns, j, line->cells[j], row)
                                    : add_number(columns, j, line->cells[j], columns->point, row);
        if (status != FEWCAST_OK) return status;
    }
    return FEWCAST_OK;
}

/* Files that were joined end to end repeat their header. */
static bool repeats_header(const fewcast_columns *columns, const fewcast_row *line) {
    const fewcast_row *header = columns->header;
    if (!header || header->count != line->count) return false;
    for (size_t j = 0; j < line->count; j++)
        if (strcmp(line->cells[j].text, header->cells[j].text) != 0) return false;
    return true;
}

static fewcast_status add_row(const fewcast_columns *columns, const fewcast_row *line,
                              vector *row) {
    fewcast_reader *reader = columns->reader;
    fewcast_matrix *matrix = &reader->matrix;
    fewcast_status status = fewcast_columns_check_width(columns, line);
    if (status == FEWCAST_OK) status = parse_features(columns, line, row);
    if (status == FEWCAST_OK && matrix->dimensions == 0)
        status = fewcast_matrix_start(matrix, 0, row->count, reader->err);
    if (status != FEWCAST_OK) return status;
    if (row->count != matrix->dimensions)
        return fewcast_refuse(reader->err, "the row has %zu features, and the first row has %zu",
                              row->count, matrix->dimensions);
    status = fewcast_matrix_add_doubles(matrix, row->values, 1, reader->err);
    if (status == FEWCAST_OK && columns->id != SIZE_MAX)
        status = fewcast_gather_id_cell(reader, fewcast_row_cell(line, columns->id));
    if (status != FEWCAST_OK || columns->label == SIZE_MAX || reader->options.ignores_labels)
        return status;
    fewcast_cell label = fewcast_row_cell(line, columns->label);
    return fewcast_labels_add_text(&reader->labels, label.text, label.length, reader->err);
}

/* A spreadsheet's row of totals would pass for a class of one. */
static fewcast_status check_last_row(const fewcast_reader *reader, uint64_t line) {
    const fewcast_labels *labels = &reader->labels;
    if (reader->options.labels || labels->count == labels->rows) return FEWCAST_OK;
    uint32_t last = labels->ids[labels->rows - 1];
    for (size_t row = 0; row + 1 < labels->rows; row++)
        if (labels->ids[row] == last) return FEWCAST_OK;
    if (!fewcast_name_in(labels->names[last], "total totals grand_total sum mean average"))
        return FEWCAST_OK;
    return fewcast_refuse(reader->err, "line %" PRIu64 ", '%s', looks like a summary; remove it",
                          line, labels->names[last]);
}

fewcast_status fewcast_find_table_rows(fewcast_reader *reader) {
    fewcast_columns *columns = &(fewcast_columns){.reader = reader, .table = reader->table};
    fewcast_status status = fewcast_columns_describe(columns);
    if (status == FEWCAST_OK) status = fewcast_columns_assign(columns);
    if (status == FEWCAST_OK) columns->id = fewcast_find_id_column(columns);
    columns->table->next_sample = columns->first;
    vector row = {0};
    uint64_t last = 0;
    while (status == FEWCAST_OK) {
        const fewcast_row *line = NULL;
        status = fewcast_delimited_next(columns->table, &line, reader->err);
        if (status != FEWCAST_OK || !line) break;
        last = line->line;
        if (!repeats_header(columns, line)) status = add_row(columns, line, &row);
        if (status != FEWCAST_OK) fewcast_error_prefix(reader->err, "line %" PRIu64, last);
    }
    free(row.values);
    return status == FEWCAST_OK ? check_last_row(reader, last) : status;
}
