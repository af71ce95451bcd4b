#include "io/text/delimited.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "io/text/decimal.h"

enum { SAMPLE_BYTES = 256 << 10, FEWEST_SAMPLE_ROWS = 12 };
/* In order of preference: a comma may also be a decimal mark, and a space anything. */
static const char SEPARATORS[] = "\t;|, ";

bool fewcast_cell_number(fewcast_cell cell, double *value) {
    return fewcast_parse_decimal(cell.text, cell.length, '.', value) ||
           fewcast_parse_decimal(cell.text, cell.length, ',', value);
}

static const char *vector_start(const char *at) {
    if (*at == 'a' && strncmp(at, "array(", 6) == 0) at += 6;
    if (*at == 't' && strncmp(at, "tensor(", 7) == 0) at += 7;
    if (*at != '[' && *at != '{' && *at != '(') return NULL;
    at += strspn(at, "[{( \n");
    bool number = (*at >= '0' && *at <= '9') || *at == '-' || *at == '.';
    return number || strncmp(at, "np.float", 8) == 0 || strncmp(at, "nan", 3) == 0 ? at : NULL;
}

/* Three numbers or more, with decimal points: "1 234,5" and "1,234,567.5" are no vectors. */
static bool is_bare_vector(fewcast_cell cell) {
    size_t points = 0;
    for (const char *at = cell.text; points < 3 && (at = strchr(at, '.')); at++)
        points++;
    return points == 3 && strspn(cell.text, "0123456789.eE+-, ") == cell.length &&
           fewcast_parse_decimal(cell.text, strcspn(cell.text, ", "), '.', &(double){0});
}

const char *fewcast_cell_vector(fewcast_cell cell) {
    if (is_bare_vector(cell)) return cell.text;
    const char *start = vector_start(cell.text);
    if (!start || !strchr("]})", cell.text[cell.length - 1])) return NULL;
    /* Accountants write a negative number as (0.5). */
    return cell.text[0] != '(' || strstr(start, ", ") ? start : NULL;
}

static inline bool is_padding(char c, char separator) {
    return (c == ' ' || c == '\t') && (c != separator || c == ' ');
}

/* Unquotes in place, and returns what follows the closing quote; `*stop` is the text's new end. */
static char *unquote(char *at, const char *end, char **stop) {
    char *out = at;
    for (; at < end; at++) {
        if (*at == '"' && *++at != '"') break;
        *out++ = *at;
    }
    *stop = out;
    return at;
}

/* Cuts out the cell at `at`, and returns the place of its separator, or `end`. */
static inline char *cut_cell(char *at, char *end, char separator, fewcast_cell *cell) {
    while (is_padding(*at, separator))
        at++;
    char *stop = NULL;
    char *rest = at;
    if (*at == '"') {
        rest = unquote(++at, end, &stop);
    } else if (*at == '[' && vector_start(at)) {
        rest += strcspn(at + 1, "[]") + 1;
        if (*rest != ']') rest = at;
    }
    char *next = separator == '\n' ? NULL : memchr(rest, separator, (size_t)(end - rest));
    if (!next) next = end;
    stop = stop ? (char *)memmove(stop, rest, (size_t)(next - rest)) + (next - rest) : next;
    while (stop > at && (stop[-1] == ' ' || stop[-1] == '\t' || stop[-1] == '\0'))
        stop--;
    while (at < stop && *at == ' ')
        at++;
    *stop = '\0';
    *cell = (fewcast_cell){at, (size_t)(stop - at)};
    return next;
}

static fewcast_status grow_row(fewcast_delimited *table, fewcast_error *err) {
    if (table->capacity > FEWCAST_MOST_DIMENSIONS)
        return fewcast_refuse(err, "line %" PRIu64 " has more cells than the limit of %d",
                              table->row.line, FEWCAST_MOST_DIMENSIONS);
    size_t capacity = fewcast_min(2 * table->capacity + 64, FEWCAST_MOST_DIMENSIONS + 1);
    fewcast_status status =
        fewcast_check_memory((double)capacity * sizeof(fewcast_cell), "the cells of a line", err);
    if (status != FEWCAST_OK) return status;
    fewcast_cell *grown = fewcast_realloc(table->row.cells, capacity, sizeof *grown);
    if (!grown) return fewcast_out_of_memory(err);
    table->row.cells = grown;
    table->capacity = capacity;
    return FEWCAST_OK;
}

/* Splits `text` in place into table->row, which gets no cells if all are empty. */
static fewcast_status split(fewcast_delimited *table, char *text, size_t length, char separator,
                            fewcast_error *err) {
    fewcast_row *row = &table->row;
    char *end = text + length;
    while (separator == ' ' && end > text && end[-1] == ' ')
        *--end = '\0';
    size_t filled = 0;
    row->count = 0;
    for (char *at = text; at <= end; at++) {
        fewcast_status status = row->count < table->capacity ? FEWCAST_OK : grow_row(table, err);
        if (status != FEWCAST_OK) return status;
        at = cut_cell(at, end, separator, &row->cells[row->count]);
        filled += row->cells[row->count++].length;
    }
    if (filled == 0) row->count = 0;
    return FEWCAST_OK;
}

/* Follows the quotes from `from` on, and tells whether one is still open. A quote opens only at the
 * start of a cell, so that 5" stays a label. */
static bool quote_is_open(const char *text, size_t from, size_t length, char separator, bool open) {
    const char *end = text + length;
    for (const char *at = text + from; (at = memchr(at, '"', (size_t)(end - at))); at++) {
        if (open) {
            open = at[1] == '"';
            at += open;
            continue;
        }
        const char *before = at;
        while (before > text && before[-1] == ' ')
            before--;
        open = before == text || before[-1] == separator ||
               (!separator && strchr(SEPARATORS, before[-1]));
    }
    return open;
}

/* The next line, with those that a quoted cell runs on to. Sets table->row.line. */
static fewcast_status next_record(fewcast_delimited *table, char **text, size_t *length,
                                  fewcast_error *err) {
    fewcast_status status = fewcast_lines_next(&table->lines, text, length, err);
    table->row.line = table->lines.number;
    bool open = false;
    for (size_t seen = 0; status == FEWCAST_OK && *text;) {
        open = quote_is_open(*text, seen, *length, table->separator, open);
        if (!open) break;
        seen = *length;
        status = fewcast_lines_extend(&table->lines, text, length, err);
        if (status == FEWCAST_OK && !*text)
            return fewcast_refuse(err, "line %" PRIu64 " opens a quote that is never closed",
                                  table->row.line);
    }
    /* Joined files keep their byte-order marks. */
    if (status == FEWCAST_OK && *text && strncmp(*text, "\xEF\xBB\xBF", 3) == 0) {
        *text += 3;
        *length -= 3;
    }
    return status;
}

static bool is_blank_or_fence(const char *text, size_t length) {
    return strspn(text, " \t\x1a") == length || strncmp(text, "```", 3) == 0;
}

typedef struct {
    char *text;
    size_t length;
    uint64_t line;
    bool commented;
} record;

static fewcast_status take_records(fewcast_delimited *table, record *records, size_t *count,
                                   fewcast_error *err) {
    for (size_t bytes = 0; *count < FEWCAST_SAMPLE_ROWS;) {
        if (bytes > SAMPLE_BYTES && *count >= FEWEST_SAMPLE_ROWS) break;
        char *text = NULL;
        size_t length = 0;
        fewcast_status status = next_record(table, &text, &length, err);
        if (status != FEWCAST_OK || !text) return status;
        if (is_blank_or_fence(text, length)) continue;
        if (*count == 0 && length == 5 && strncmp(text, "sep=", 4) == 0 && text[4] != '"') {
            table->separator = text[4]; /* Excel's hint */
            continue;
        }
        size_t skip = text[0] == '#' && text[1] == ' ' ? 2 : 0;
        status = fewcast_check_memory((double)length, "a line", err);
        if (status != FEWCAST_OK) return status;
        char *copy = fewcast_arena_copy(&table->arena, text, length + 1);
        if (!copy) return fewcast_out_of_memory(err);
        records[(*count)++] = (record){copy + skip, length - skip, table->row.line, skip > 0};
        bytes += length;
    }
    return FEWCAST_OK;
}

/* The commonest count above 0; of two as common, the later row's. */
static size_t usual_count(const size_t *counts, size_t rows, size_t *matches) {
    size_t usual = 0;
    *matches = 0;
    for (size_t i = 0; i < rows; i++) {
        size_t same = 0;
        for (size_t j = 0; counts[i] > 0 && j < rows; j++)
            same += counts[j] == counts[i];
        if (same == 0 || same < *matches) continue;
        *matches = same;
        usual = counts[i];
    }
    return usual;
}

/* A vector counts for more than its numbers could if another separator cut it up. */
static size_t count_numbers(const fewcast_row *row) {
    size_t numbers = 0;
    double value = 0;
    for (size_t j = 0; j < row->count; j++)
        numbers += fewcast_cell_number(row->cells[j], &value) ? 1
                   : fewcast_cell_vector(row->cells[j])       ? row->cells[j].length
                                                              : 0;
    return numbers;
}

static bool names_a_file(fewcast_cell cell) {
    const char *extension = strrchr(cell.text, '.');
    return extension && extension > cell.text && isalpha((unsigned char)extension[1]) &&
           isalpha((unsigned char)extension[2]);
}

static fewcast_status score_separator(fewcast_delimited *table, const record *records, size_t count,
                                      char separator, bool of_numbers, size_t *score,
                                      fewcast_error *err) {
    size_t counts[FEWCAST_SAMPLE_ROWS] = {0};
    size_t numbers[FEWCAST_SAMPLE_ROWS] = {0};
    size_t rows = 0;
    size_t paths = 0;
    fewcast_text copy = {0};
    fewcast_status status = FEWCAST_OK;
    for (size_t i = 0; status == FEWCAST_OK && i < count; i++) {
        if (records[i].commented) continue;
        copy.length = 0;
        status = fewcast_append_checked(&copy, records[i].text, records[i].length, err);
        if (status == FEWCAST_OK) status = split(table, copy.data, copy.length, separator, err);
        if (status != FEWCAST_OK || table->row.count == 0) continue;
        counts[rows] = table->row.count;
        paths += counts[rows] == 2 && names_a_file(table->row.cells[0]);
        numbers[rows++] = count_numbers(&table->row);
    }
    fewcast_text_free(&copy);
    size_t matches = 0;
    size_t usual = usual_count(counts, rows, &matches);
    *score = 0;
    for (size_t i = 0; usual > 1 && of_numbers && i < rows; i++)
        *score += counts[i] == usual ? 1 + 2 * numbers[i] : 0;
    /* Labels may hold spaces, so those part only lines such as "cats/1.jpg 0". */
    if (usual > 1 && !of_numbers && (separator != ' ' || paths == rows) &&
        4 * matches + 4 > 3 * rows)
        *score = matches;
    return status;
}

static fewcast_status choose_separator(fewcast_delimited *table, const record *records,
                                       size_t count, bool of_numbers, fewcast_error *err) {
    size_t best = 0;
    table->separator = '\n';
    for (const char *candidate = SEPARATORS; *candidate; candidate++) {
        size_t score = 0;
        fewcast_status status =
            score_separator(table, records, count, *candidate, of_numbers, &score, err);
        if (status != FEWCAST_OK) return status;
        if (score <= best) continue;
        best = score;
        table->separator = *candidate;
    }
    return FEWCAST_OK;
}

fewcast_status fewcast_delimited_open(fewcast_delimited *table, const fewcast_input *input,
                                      bool of_numbers, fewcast_error *err) {
    *table = (fewcast_delimited){0};
    record records[FEWCAST_SAMPLE_ROWS];
    size_t counts[FEWCAST_SAMPLE_ROWS] = {0};
    size_t count = 0;
    fewcast_status status = fewcast_lines_open(&table->lines, input, err);
    if (status == FEWCAST_OK) status = take_records(table, records, &count, err);
    if (status == FEWCAST_OK && !table->separator)
        status = choose_separator(table, records, count, of_numbers, err);
    for (size_t i = 0; status == FEWCAST_OK && i < count; i++) {
        status = split(table, records[i].text, records[i].length, table->separator, err);
        size_t cells = table->row.count;
        if (status != FEWCAST_OK || cells == 0) continue;
        fewcast_cell *copy =
            fewcast_arena_copy(&table->arena, table->row.cells, cells * sizeof *copy);
        if (!copy) return fewcast_out_of_memory(err);
        counts[table->sample_size] = records[i].commented ? 0 : cells;
        table->sample[table->sample_size++] =
            (fewcast_row){copy, cells, records[i].line, records[i].commented};
    }
    if (status != FEWCAST_OK) return status;
    table->width = usual_count(counts, table->sample_size, &(size_t){0});
    return table->width ? FEWCAST_OK : fewcast_refuse(err, "the file is empty");
}

fewcast_status fewcast_delimited_next(fewcast_delimited *table, const fewcast_row **row,
                                      fewcast_error *err) {
    while (table->next_sample < table->sample_size) {
        *row = &table->sample[table->next_sample++];
        if (!(*row)->commented) return FEWCAST_OK;
        if (!table->first_comment) table->first_comment = (*row)->line;
    }
    for (*row = NULL;;) {
        char *text = NULL;
        size_t length = 0;
        fewcast_status status = next_record(table, &text, &length, err);
        if (status != FEWCAST_OK || !text) return status;
        bool comment = text[0] == '#' && text[1] == ' ';
        if (comment && !table->first_comment) table->first_comment = table->row.line;
        if (comment || is_blank_or_fence(text, length)) continue;
        status = split(table, text, length, table->separator, err);
        if (status != FEWCAST_OK) return status;
        if (table->row.count == 0) continue;
        *row = &table->row;
        return FEWCAST_OK;
    }
}

void fewcast_delimited_close(fewcast_delimited *table) {
    fewcast_lines_close(&table->lines);
    fewcast_arena_free(&table->arena);
    free(table->row.cells);
    table->row.cells = NULL;
}
