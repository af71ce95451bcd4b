/* Catalogues: "episode,row,role", and the published lists with "task,image_id,support". */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "io/formats/formats.h"
#include "io/names.h"
#include "io/read.h"

enum { EPISODE, ROW, ROLE, FIELDS };

typedef struct {
    const char *names[FIELDS];
    const char *support, *query, *unlabelled, *roles;
} dialect;

static const dialect DIALECTS[] = {
    {{"episode", "row", "role"},
     "support",
     "query",
     "unlabelled unlabeled",
     "'support', 'query' or 'unlabelled'"},
    {{"task", "image_id", "support"}, "true 1", "false 0", "", "'True' or 'False'"}};

typedef struct {
    const dialect *dialect;
    size_t columns[FIELDS];
    fewcast_labels episodes; /* their names, to notice one that comes back */
    fewcast_text entries, starts;
    bool has_support; /* the current episode */
} builder;

static bool match_header(const fewcast_row *row, const dialect *candidate, size_t columns[FIELDS]) {
    for (size_t field = 0; field < FIELDS; field++) {
        size_t j = 0;
        while (j < row->count && !fewcast_same_name(row->cells[j].text, candidate->names[field]))
            j++;
        if (j == row->count) return false;
        columns[field] = j;
    }
    return true;
}

static fewcast_status find_header(fewcast_delimited *table, builder *build, fewcast_error *err) {
    while (table->next_sample < table->sample_size) {
        const fewcast_row *row = &table->sample[table->next_sample++];
        for (size_t i = 0; i < sizeof DIALECTS / sizeof *DIALECTS; i++) {
            build->dialect = &DIALECTS[i];
            if (match_header(row, build->dialect, build->columns)) return FEWCAST_OK;
        }
    }
    return fewcast_refuse(err, "a catalogue needs a header with the columns episode, row and role "
                               "(or task, image_id and support)");
}

/* Records where the next episode starts. */
static fewcast_status close_episode(builder *build, size_t episodes, fewcast_error *err) {
    if (episodes > 0 && !build->has_support)
        return fewcast_refuse(err, "episode '%s' has no support rows",
                              build->episodes.names[episodes - 1]);
    build->has_support = false;
    uint64_t start = build->entries.length / sizeof(uint32_t);
    return fewcast_append_checked(&build->starts, &start, sizeof start, err);
}

static fewcast_status enter_episode(builder *build, fewcast_cell name, fewcast_error *err) {
    size_t known = build->episodes.count;
    if (known > 0 && strcmp(build->episodes.names[known - 1], name.text) == 0) return FEWCAST_OK;
    if (name.length == 0) return fewcast_refuse(err, "the episode is missing");
    uint32_t id = 0;
    fewcast_status status =
        fewcast_labels_intern(&build->episodes, name.text, name.length, &id, err);
    if (status != FEWCAST_OK) return status;
    if (id == known) return close_episode(build, known, err);
    return fewcast_refuse(err, "episode '%s' comes back after others; keep its lines together",
                          name.text);
}

/* "1.000" and "1,000" may be one or a thousand. */
static bool parse_row_number(fewcast_cell cell, uint32_t *out) {
    double value = 0;
    const char *mark = strpbrk(cell.text, ".,");
    if (!fewcast_cell_number(cell, &value) || (mark && strlen(mark) == 4)) return false;
    if (!(value >= 0 && value < FEWCAST_UNLABELLED_BIT) || value != floor(value)) return false;
    *out = (uint32_t)value;
    return true;
}

static fewcast_status add_line(builder *build, const fewcast_row *row, fewcast_error *err) {
    fewcast_cell number = fewcast_row_cell(row, build->columns[ROW]);
    fewcast_cell role = fewcast_row_cell(row, build->columns[ROLE]);
    uint32_t entry = 0;
    if (!parse_row_number(number, &entry))
        return fewcast_refuse(err, "expected a row number from 0, found '%.40s'", number.text);
    bool is_shot = false;
    bool query = strcmp(role.text, build->dialect->query) == 0 ||
                 fewcast_name_in(role.text, build->dialect->query);
    if (query)
        entry |= FEWCAST_QUERY_BIT;
    else if (fewcast_name_in(role.text, build->dialect->support))
        is_shot = true;
    else if (role.length > 0 && fewcast_name_in(role.text, build->dialect->unlabelled))
        entry |= FEWCAST_UNLABELLED_BIT;
    else
        return fewcast_refuse(err, "expected %s, found '%.40s'", build->dialect->roles, role.text);
    fewcast_status status =
        enter_episode(build, fewcast_row_cell(row, build->columns[EPISODE]), err);
    if (status != FEWCAST_OK) return status;
    build->has_support = build->has_support || is_shot;
    return fewcast_append_checked(&build->entries, &entry, sizeof entry, err);
}

static fewcast_status read_lines(fewcast_delimited *table, builder *build, fewcast_error *err) {
    fewcast_status status = find_header(table, build, err);
    while (status == FEWCAST_OK) {
        const fewcast_row *row = NULL;
        status = fewcast_delimited_next(table, &row, err);
        if (status != FEWCAST_OK || !row) break;
        if (row->count > table->width && row->cells[table->width].length > 0)
            status = fewcast_refuse(err, "found %zu cells, where other lines have %zu", row->count,
                                    table->width);
        else
            status = add_line(build, row, err);
        if (status != FEWCAST_OK) fewcast_error_prefix(err, "line %" PRIu64, row->line);
    }
    if (status != FEWCAST_OK) return status;
    if (build->episodes.count == 0) return fewcast_refuse(err, "the catalogue lists no episodes");
    return close_episode(build, build->episodes.count, err);
}

fewcast_status fewcast_read_catalogue(const char *path, fewcast_catalogue *out,
                                      fewcast_error *err) {
    *out = (fewcast_catalogue){0};
    fewcast_reader reader = {.err = err};
    fewcast_delimited table = {0};
    builder build = {0};
    fewcast_status status = fewcast_format_open_text(&reader, path);
    if (status == FEWCAST_OK) status = fewcast_delimited_open(&table, &reader.input, false, err);
    if (status == FEWCAST_OK) status = read_lines(&table, &build, err);
    if (status == FEWCAST_OK) {
        *out = (fewcast_catalogue){build.episodes.count, (uint64_t *)build.starts.data,
                                   (uint32_t *)build.entries.data};
    } else {
        fewcast_text_free(&build.starts);
        fewcast_text_free(&build.entries);
        fewcast_error_prefix(err, "%s", fewcast_input_name(path));
    }
    fewcast_labels_free(&build.episodes);
    fewcast_delimited_close(&table);
    fewcast_reader_close(&reader);
    return status;
}
