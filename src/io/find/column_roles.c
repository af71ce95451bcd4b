/* Which columns of a table are its labels and its features. */
#include <math.h>
#include <string.h>
#include <strings.h>

#include "io/find/columns.h"
#include "io/names.h"

static const char DIGITS[] = "0123456789";

static void warn(const fewcast_columns *columns, const char *text, const fewcast_choice *about) {
    if (about->count > 0)
        fewcast_warn(columns->reader->warnings, "%s: %s: %s",
                     fewcast_input_name(columns->reader->input.path), text, about->listing);
}

static bool is_whole(const fewcast_columns *columns, size_t column) {
    double value = 0;
    for (size_t i = columns->first; i < columns->table->sample_size; i++)
        if (fewcast_cell_number(fewcast_columns_cell(columns, i, column), &value) &&
            value != floor(value))
            return false;
    return columns->at[column].content == FEWCAST_NUMBERS;
}

static bool is_at_an_end(const fewcast_columns *columns, size_t column) {
    size_t next = column + 1;
    while (next < columns->table->width && columns->at[next].content == FEWCAST_EMPTY)
        next++;
    return column == 0 || next == columns->table->width;
}

static bool is_identifier(const fewcast_columns *columns, size_t column) {
    const fewcast_column *own = &columns->at[column];
    if (*own->name) return fewcast_names_identifier(own->name);
    return columns->header && (own->content == FEWCAST_WORDS || is_whole(columns, column));
}

/* The length of the stem of a name such as "f12" or "dim_3"; SIZE_MAX without a number. */
static size_t stem_of(const char *name) {
    size_t length = strlen(name);
    size_t stem = length;
    while (stem > 0 && strchr(DIGITS, name[stem - 1]))
        stem--;
    return stem < length && !fewcast_names_identifier(name) ? stem : SIZE_MAX;
}

static bool is_numbered(const fewcast_column *column) {
    return stem_of(column->name) != SIZE_MAX;
}

/* Without a known name, the labels are the only column of words, or else the only one of whole
 * numbers if it stands at an end. */
static fewcast_status find_unnamed_label(fewcast_columns *columns) {
    const fewcast_read_options *options = &columns->reader->options;
    fewcast_choice choice = {0};
    size_t numeric = 0;
    for (size_t j = 0; j < columns->table->width; j++) {
        const fewcast_column *column = &columns->at[j];
        numeric += column->content >= FEWCAST_NUMBERS;
        bool index =
            is_identifier(columns, j) && (*column->name || !fewcast_columns_repeats(columns, j));
        if (index || fewcast_columns_counts(columns, j)) continue;
        if (options->labels_optional && !fewcast_columns_repeats(columns, j)) continue;
        int rank = column->content == FEWCAST_WORDS ? 3 : 0;
        if (is_whole(columns, j)) rank = *column->name && !is_numbered(column) ? 2 : 1;
        fewcast_columns_offer(columns, &choice, rank, j);
    }
    bool plain = choice.rank > 1 || (numeric > 1 && is_at_an_end(columns, choice.index));
    if (choice.count == 1 && plain) {
        columns->label = choice.index;
        if (choice.rank < 3 && !options->ignores_labels)
            warn(columns, "no column is named 'label', so the labels are taken from", &choice);
    }
    if (options->labels_optional) return FEWCAST_OK;
    return fewcast_choice_check(&choice, "labels", "--label-column", columns->reader->err);
}

static bool could_be_feature(const fewcast_columns *columns, size_t column) {
    const char *name = columns->at[column].name;
    return column != columns->label && !is_identifier(columns, column) &&
           (!fewcast_names_labels(name) || fewcast_name_in(name, "y"));
}

/* `key` lists names, and beginnings of names that end in '*'. */
static bool is_wanted(const char *name, const char *key) {
    if (fewcast_same_name(name, key)) return true;
    for (; *key; key += strspn(key, ", ")) {
        size_t length = strcspn(key, ",");
        bool start = length > 0 && key[length - 1] == '*';
        if (strncasecmp(name, key, length - start) == 0 && (start || name[length] == '\0'))
            return true;
        key += length;
    }
    return false;
}

static size_t choose_wanted(fewcast_columns *columns, const char *key) {
    size_t count = 0;
    for (size_t j = 0; j < columns->table->width; j++) {
        fewcast_column *column = &columns->at[j];
        bool numeric = column->content >= FEWCAST_NUMBERS && could_be_feature(columns, j);
        column->is_feature =
            strcmp(key, "*") == 0 ? numeric : j != columns->label && is_wanted(column->name, key);
        count += column->is_feature;
    }
    for (size_t j = 0; count == 1 && j < columns->table->width; j++)
        if (columns->at[j].is_feature && columns->at[j].content == FEWCAST_WORDS)
            columns->at[j].content = FEWCAST_VECTORS;
    return count;
}

static fewcast_status choose_vectors(fewcast_columns *columns, bool *found) {
    fewcast_choice choice = {0};
    for (size_t j = 0; j < columns->table->width; j++)
        if (columns->at[j].content == FEWCAST_VECTORS && could_be_feature(columns, j))
            fewcast_columns_offer(columns, &choice, 1 + fewcast_names_features(columns->at[j].name),
                                  j);
    *found = choice.count > 0;
    if (*found) columns->at[choice.index].is_feature = true;
    return fewcast_choice_check(&choice, "features", "--features-key", columns->reader->err);
}

/* Whether most of its cells start like a number, as "0.5 kg" and "(0.5)" do. */
static bool has_malformed_numbers(const fewcast_columns *columns, size_t column) {
    size_t count = 0;
    for (size_t i = columns->first; i < columns->table->sample_size; i++) {
        const char *text = fewcast_columns_cell(columns, i, column).text;
        text += strspn(text, "(+-$'");
        size_t whole = strspn(text, DIGITS);
        count += whole > 0 && text[whole] && strchr(".,", text[whole]) &&
                 strspn(text + whole + 1, DIGITS);
    }
    return 2 * count > columns->table->sample_size - columns->first;
}

static bool shares_stem(const fewcast_columns *columns, size_t column, size_t other) {
    const char *name = columns->at[column].name;
    return other < columns->table->width && columns->at[other].content == FEWCAST_NUMBERS &&
           is_numbered(&columns->at[column]) && stem_of(name) == stem_of(columns->at[other].name) &&
           strncmp(name, columns->at[other].name, stem_of(name)) == 0;
}

/* Beside a series of numbered columns, a few other numbers (a year, a score) are no features. A
 * member of the series is one whatever it holds, so that reading it names the fault. */
static void choose_numbers(fewcast_columns *columns) {
    size_t width = columns->table->width;
    size_t numbered = 0;
    size_t others = 0;
    for (size_t j = 0; j < width; j++) {
        fewcast_column *column = &columns->at[j];
        if (!could_be_feature(columns, j)) continue;
        bool in_series = shares_stem(columns, j, j - 1) || shares_stem(columns, j, j + 1);
        column->is_feature =
            in_series || column->content == FEWCAST_NUMBERS ||
            (column->content == FEWCAST_WORDS && has_malformed_numbers(columns, j));
        if (column->is_feature) *(is_numbered(column) ? &numbered : &others) += 1;
    }
    fewcast_choice left_out = {0};
    for (size_t j = 0; j < width; j++) {
        fewcast_column *column = &columns->at[j];
        if (!column->is_feature || is_numbered(column)) continue;
        bool index =
            others + numbered > 1 && is_at_an_end(columns, j) && fewcast_columns_counts(columns, j);
        if (!index && (numbered < 2 || numbered < 2 * others)) continue;
        column->is_feature = false;
        fewcast_columns_offer(columns, &left_out, 1, j);
    }
    warn(columns,
         "these columns of numbers do not look like features, and are left out "
         "(--features-key '*' keeps them)",
         &left_out);
}

static bool may_be_thousands(const char *text) {
    text += *text == '-';
    size_t whole = strspn(text, DIGITS);
    return whole >= 1 && whole <= 3 && *text != '0' && strlen(text + whole) == 4;
}

static fewcast_status choose_point(fewcast_columns *columns) {
    size_t points = 0;
    size_t commas = 0;
    size_t ambiguous = 0;
    for (size_t i = columns->first; i < columns->table->sample_size; i++) {
        for (size_t j = 0; j < columns->table->width; j++) {
            const fewcast_column *column = &columns->at[j];
            if (!column->is_feature || column->content == FEWCAST_VECTORS) continue;
            const char *text = fewcast_columns_cell(columns, i, j).text;
            bool comma = strchr(text, ',');
            points += !comma && strchr(text, '.');
            commas += comma;
            ambiguous += comma && may_be_thousands(text);
        }
    }
    columns->point = commas > points ? ',' : '.';
    if (columns->point == '.') return FEWCAST_OK;
    fewcast_reader_note(columns->reader, "decimal mark: comma");
    if (ambiguous < commas) return FEWCAST_OK;
    return fewcast_refuse(columns->reader->err,
                          "every comma in the numbers, as in 1,234, could mark "
                          "thousands or decimals; save them with decimal points and no separators");
}

static void note_roles(const fewcast_columns *columns) {
    fewcast_choice roles[3] = {{0}};
    for (size_t j = 0; j < columns->table->width; j++) {
        const fewcast_column *column = &columns->at[j];
        size_t role = column->is_feature ? 0 : j == columns->label ? 1 : 2;
        if (role < 2 || column->content != FEWCAST_EMPTY)
            fewcast_columns_offer(columns, &roles[role], 1, j);
    }
    if (roles[0].count == 1)
        fewcast_reader_note(columns->reader, "features: the column %s", roles[0].listing);
    else
        fewcast_reader_note(columns->reader, "features: %zu columns", roles[0].count);
    if (roles[1].count)
        fewcast_reader_note(columns->reader, "labels: the column %s", roles[1].listing);
    if (roles[2].count)
        fewcast_reader_note(columns->reader, "ignored columns: %s", roles[2].listing);
}

static size_t count_numbers(const fewcast_columns *columns) {
    size_t numbers = 0;
    for (size_t j = 0; j < columns->table->width; j++)
        numbers += columns->at[j].content == FEWCAST_NUMBERS && could_be_feature(columns, j);
    return numbers;
}

/* The one end that has whole numbers, or SIZE_MAX. */
static size_t whole_end(const fewcast_columns *columns) {
    size_t last = columns->table->width - 1;
    bool at_start = could_be_feature(columns, 0) && is_whole(columns, 0);
    bool at_end = could_be_feature(columns, last) && is_whole(columns, last);
    if (at_start == at_end) return SIZE_MAX;
    return at_start ? 0 : last;
}

/* Where the dimensions are known, they tell whether a column of numbers is left for the labels. */
static fewcast_status find_label(fewcast_columns *columns) {
    size_t dimensions = columns->reader->options.dimensions;
    columns->label = SIZE_MAX;
    if (dimensions > 0 && count_numbers(columns) == dimensions) return FEWCAST_OK;
    fewcast_status status = fewcast_columns_find_named_label(columns);
    if (status != FEWCAST_OK || columns->label != SIZE_MAX || columns->reader->options.labels)
        return status;
    if (dimensions > 0 && count_numbers(columns) == dimensions + 1 && !columns->header)
        columns->label = whole_end(columns);
    return columns->label == SIZE_MAX ? find_unnamed_label(columns) : FEWCAST_OK;
}

fewcast_status fewcast_columns_assign(fewcast_columns *columns) {
    fewcast_reader *reader = columns->reader;
    const char *key = reader->options.features_key;
    fewcast_status status = find_label(columns);
    if (status != FEWCAST_OK) return status;
    bool found = key && choose_wanted(columns, key) > 0;
    if (key && !found && !reader->ignores_missing_keys)
        return fewcast_refuse(reader->err,
                              "no column matches '%s'; give names parted by commas, or "
                              "the start of names and a *",
                              key);
    if (!found) status = choose_vectors(columns, &found);
    if (status != FEWCAST_OK) return status;
    if (!found) choose_numbers(columns);
    note_roles(columns);
    return choose_point(columns);
}
