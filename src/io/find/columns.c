/* The header of a table, and what its columns hold. */
#include "io/find/columns.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "io/names.h"

static fewcast_content content_of(fewcast_cell cell) {
    double value = 0;
    if (cell.length == 0) return FEWCAST_EMPTY;
    if (fewcast_cell_number(cell, &value)) return FEWCAST_NUMBERS;
    return fewcast_cell_vector(cell) ? FEWCAST_VECTORS : FEWCAST_WORDS;
}

/* A missing value marks a row as data no less than a number does. */
static bool is_value(fewcast_cell cell) {
    return content_of(cell) >= FEWCAST_NUMBERS ||
           fewcast_name_in(cell.text, "na n/a #n/a null none");
}

static bool looks_like_data(const fewcast_row *row) {
    for (size_t j = 0; !row->commented && j < row->count; j++)
        if (is_value(row->cells[j])) return true;
    return false;
}

/* Decides by the rows from `first` on that `counted` marks. Words must outnumber the rest. */
static void classify_contents(fewcast_columns *columns, const bool *counted) {
    const fewcast_delimited *table = columns->table;
    for (size_t j = 0; j < table->width; j++) {
        size_t counts[FEWCAST_VECTORS + 1] = {0};
        for (size_t i = columns->first; i < table->sample_size; i++)
            if (counted[i]) counts[content_of(fewcast_columns_cell(columns, i, j))]++;
        fewcast_content values =
            counts[FEWCAST_VECTORS] > counts[FEWCAST_NUMBERS] ? FEWCAST_VECTORS : FEWCAST_NUMBERS;
        columns->at[j].content = counts[FEWCAST_WORDS] > counts[values] ? FEWCAST_WORDS
                                 : counts[values] > 0                   ? values
                                                                        : FEWCAST_EMPTY;
    }
}

static bool recurs_below(const fewcast_columns *columns, size_t row, size_t column) {
    const char *text = fewcast_columns_cell(columns, row, column).text;
    for (size_t i = row + 1; i < columns->table->sample_size; i++)
        if (strcmp(fewcast_columns_cell(columns, i, column).text, text) == 0) return true;
    return false;
}

static bool names_labels(const fewcast_columns *columns, size_t row) {
    const fewcast_row *cells = &columns->table->sample[row];
    const char *wanted = columns->reader->options.label_column;
    double position = 0;
    if (wanted && fewcast_cell_number((fewcast_cell){wanted, strlen(wanted)}, &position))
        wanted = NULL;
    for (size_t j = 0; cells->count + 1 >= columns->table->width && j < cells->count; j++) {
        const char *text = cells->cells[j].text;
        bool known = fewcast_names_labels(text) && text[1] != '\0'; /* "y" may be a class */
        if ((known || (wanted && fewcast_same_name(text, wanted))) &&
            (!recurs_below(columns, row, j) || !looks_like_data(cells)))
            return true;
    }
    return false;
}

/* pandas calls the columns of an array 0, 1, 2, ... */
static bool numbers_its_columns(const fewcast_columns *columns, size_t row) {
    const fewcast_row *cells = &columns->table->sample[row];
    size_t count = 0;
    double previous = 0;
    double step = 0;
    for (size_t j = 0; j < cells->count; j++) {
        double value = 0;
        fewcast_cell cell = cells->cells[j];
        if (!fewcast_cell_number(cell, &value)) {
            if (cell.length > 0 && recurs_below(columns, row, j)) return false;
            continue;
        }
        if (count == 1) step = value - previous;
        if (strspn(cell.text, "0123456789") < cell.length ||
            (count > 0 && (fabs(step) != 1 || value != previous + step)))
            return false;
        previous = value;
        count++;
    }
    /* So few could as well be data, unless the next row shows that the data has fractions. */
    bool distinctive = count > 3;
    for (size_t j = 0; row + 1 < columns->table->sample_size && j < cells->count; j++)
        distinctive = distinctive || strpbrk(fewcast_columns_cell(columns, row + 1, j).text, ".,");
    return count > 1 && distinctive && (step > 0 ? previous + 1 - (double)count : previous) <= 1;
}

/* Most columns of numbers must have a value in it. */
static bool is_data(const fewcast_columns *columns, size_t row) {
    const fewcast_delimited *table = columns->table;
    size_t values = 0;
    size_t words = 0;
    size_t numeric = 0;
    for (size_t j = 0; j < table->width; j++) {
        if (columns->at[j].content < FEWCAST_NUMBERS) continue;
        fewcast_cell cell = fewcast_columns_cell(columns, row, j);
        numeric++;
        values += is_value(cell);
        words += cell.length > 0 && !is_value(cell);
    }
    bool title = 2 * values < numeric && !columns->header;
    return !table->sample[row].commented && values > words && !title;
}

static size_t count_filled(const fewcast_row *row) {
    size_t filled = 0;
    for (size_t j = 0; j < row->count; j++)
        filled += row->cells[j].length > 0;
    return filled;
}

/* Of the rows above the data, the header is the first that names the labels, or else the fullest.
 */
static void find_header(fewcast_columns *columns) {
    const fewcast_delimited *table = columns->table;
    size_t best = 0;
    size_t row = 0;
    for (; row < table->sample_size; row++) {
        const fewcast_row *cells = &table->sample[row];
        bool named = best != SIZE_MAX && names_labels(columns, row) && count_filled(cells) > 1;
        bool numbered = best + 2 < table->width || !columns->header;
        if (!named && is_data(columns, row) && !(numbered && numbers_its_columns(columns, row)))
            break;
        size_t score = named ? SIZE_MAX : count_filled(cells);
        bool fits = cells->count + 1 >= table->width && cells->count <= table->width + 1;
        if (score < best || !fits || (!named && 2 * score < table->width)) continue;
        best = score;
        columns->header = cells;
    }
    columns->first = row;
}

/* A row between the header and the data may be one of units, or data whose numbers are malformed.
 */
static void report_skipped(fewcast_columns *columns) {
    const fewcast_delimited *table = columns->table;
    for (const fewcast_row *row = table->sample; row < table->sample + columns->first; row++) {
        if (row == columns->header || row->commented) continue;
        if (columns->header && row > columns->header) {
            columns->first = (size_t)(row - table->sample); /* reading it names the bad cell */
            break;
        }
        if (!columns->header)
            fewcast_warn(columns->reader->warnings,
                         "%s: line %" PRIu64 " has no features, and is skipped",
                         fewcast_input_name(columns->reader->input.path), row->line);
    }
    if (columns->header)
        fewcast_reader_note(columns->reader, "header: line %" PRIu64, columns->header->line);
}

static bool column_is_empty(const fewcast_columns *columns, size_t column) {
    for (size_t i = columns->first; i < columns->table->sample_size; i++)
        if (fewcast_columns_cell(columns, i, column).length > 0) return false;
    return true;
}

fewcast_status fewcast_columns_name(fewcast_columns *columns) {
    fewcast_delimited *table = columns->table;
    if (!columns->at)
        columns->at = fewcast_arena_take_zeroed(&table->arena, table->width, sizeof *columns->at);
    if (!columns->at) return fewcast_out_of_memory(columns->reader->err);
    const fewcast_row *header = columns->header;
    size_t shift =
        header && header->count + 1 == table->width && !column_is_empty(columns, table->width - 1);
    for (size_t j = 0; j < table->width; j++)
        columns->at[j].name = header && j >= shift ? fewcast_row_cell(header, j - shift).text : "";
    if (!header || fewcast_row_cell(header, table->width).length == 0) return FEWCAST_OK;
    return fewcast_refuse(columns->reader->err, "the header has %zu cells, and the rows have %zu",
                          header->count, table->width);
}

fewcast_status fewcast_columns_describe(fewcast_columns *columns) {
    fewcast_delimited *table = columns->table;
    fewcast_status status = fewcast_columns_name(columns);
    if (status != FEWCAST_OK) return status;
    bool counted[FEWCAST_SAMPLE_ROWS] = {0};
    for (size_t i = 0; i < table->sample_size; i++)
        counted[i] = table->sample[i].count == table->width && looks_like_data(&table->sample[i]);
    classify_contents(columns, counted);
    find_header(columns);
    if (columns->first == table->sample_size)
        return fewcast_refuse(
            columns->reader->err,
            "found no rows of numbers; the last line looked at starts with '%.40s'",
            table->sample[table->sample_size - 1].cells[0].text);
    classify_contents(columns, counted);
    report_skipped(columns);
    return fewcast_columns_name(columns);
}

void fewcast_columns_offer(const fewcast_columns *columns, fewcast_choice *choice, int rank,
                           size_t column) {
    if (rank == 0) return;
    const char *name = columns->at[column].name;
    const char *example = fewcast_columns_cell(columns, columns->first, column).text;
    fewcast_choice_offer(choice, rank, column, *name ? name : fewcast_key_of("%zu", column).text,
                         *name ? NULL : fewcast_key_of("as in %.24s", example).text);
}

static fewcast_status find_wanted(fewcast_columns *columns, const char *wanted) {
    size_t width = columns->table->width;
    fewcast_choice named = {0};
    fewcast_choice all = {0};
    for (size_t j = 0; j < width; j++) {
        const char *name = columns->at[j].name;
        fewcast_columns_offer(columns, &named,
                              !strcmp(name, wanted) + fewcast_same_name(name, wanted), j);
        if (columns->at[j].content == FEWCAST_WORDS) fewcast_columns_offer(columns, &all, 1, j);
    }
    for (size_t j = 0; j < width; j++)
        if (columns->at[j].content != FEWCAST_WORDS) fewcast_columns_offer(columns, &all, 1, j);
    char *end = NULL;
    long long position = strtoll(wanted, &end, 10);
    while (position < 0 && width > 1 && !*columns->at[width - 1].name &&
           column_is_empty(columns, width - 1))
        width--;
    if (position < 0) position += (long long)width;
    if (named.count > 0)
        columns->label = named.index;
    else if (*wanted && !*end && position >= 0 && position < (long long)width)
        columns->label = (size_t)position;
    else if (!columns->reader->ignores_missing_keys)
        return fewcast_refuse(columns->reader->err, "there is no column '%s' among the %zu: %s",
                              wanted, width, all.listing);
    return fewcast_choice_check(&named, "labels", "--label-column and a position from 0",
                                columns->reader->err);
}

fewcast_status fewcast_columns_find_named_label(fewcast_columns *columns) {
    const fewcast_read_options *options = &columns->reader->options;
    const char *wanted = options->label_column ? options->label_column : options->labels_key;
    columns->label = SIZE_MAX;
    if (options->labels) return FEWCAST_OK;
    fewcast_status status = wanted ? find_wanted(columns, wanted) : FEWCAST_OK;
    if (status != FEWCAST_OK || columns->label != SIZE_MAX) return status;
    fewcast_choice choice = {0};
    bool has_x = false;
    for (size_t j = 0; j < columns->table->width; j++)
        has_x = has_x || fewcast_name_in(columns->at[j].name, "x");
    for (size_t j = 0; j < columns->table->width; j++) {
        const fewcast_column *column = &columns->at[j];
        int rank = fewcast_names_labels(column->name);
        if (fewcast_name_in(column->name, "y")) /* beside x, a coordinate */
            rank = !has_x || column->content != FEWCAST_NUMBERS;
        fewcast_columns_offer(columns, &choice, rank, j);
    }
    if (choice.count > 0) columns->label = choice.index;
    if (options->ignores_labels) return FEWCAST_OK;
    return fewcast_choice_check(&choice, "labels", "--label-column", columns->reader->err);
}

bool fewcast_columns_counts(const fewcast_columns *columns, size_t column) {
    double previous = 0;
    for (size_t i = columns->first; i < columns->table->sample_size; i++) {
        double value = 0;
        if (!fewcast_cell_number(fewcast_columns_cell(columns, i, column), &value) ||
            value != floor(value) || (i > columns->first && value != previous + 1))
            return false;
        previous = value;
    }
    return columns->table->sample_size - columns->first >= 4;
}

bool fewcast_columns_repeats(const fewcast_columns *columns, size_t column) {
    for (size_t i = columns->first; i < columns->table->sample_size; i++)
        if (recurs_below(columns, i, column)) return true;
    return false;
}

fewcast_status fewcast_columns_check_width(const fewcast_columns *columns, const fewcast_row *row) {
    size_t width = columns->table->width;
    for (size_t j = width; j < row->count; j++)
        if (row->cells[j].length > 0)
            return fewcast_refuse(columns->reader->err,
                                  "found %zu cells, where other lines have %zu", row->count, width);
    return FEWCAST_OK;
}
