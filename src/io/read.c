#include "io/read.h"

#include <assert.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "io/content/missing.h"
#include "io/find/find.h"
#include "io/find/ids.h"
#include "io/find/records.h"
#include "io/formats/formats.h"

static fewcast_status gather_table(fewcast_reader *reader) {
    fewcast_status status = reader->wants_labels_only ? fewcast_find_table_labels(reader)
                                                      : fewcast_find_table_rows(reader);
    if (reader->table->first_comment)
        fewcast_warn(reader->warnings,
                     "%s: lines that start with '# ' are skipped, from line %" PRIu64 " on",
                     fewcast_input_name(reader->input.path), reader->table->first_comment);
    return status;
}

/* Reads `path` as whatever format it has. What is found stays in the reader. */
static fewcast_status gather_file(fewcast_reader *reader, const char *path) {
    fewcast_node root = {0};
    fewcast_status status = fewcast_format_parse(reader, path, &root);
    if (status == FEWCAST_OK)
        status = reader->table         ? gather_table(reader)
                 : reader->next_record ? fewcast_gather_record_stream(reader)
                                       : fewcast_find_in_tree(reader, &root);
    fewcast_reader_close(reader);
    return status;
}

static void free_results(fewcast_reader *reader) {
    fewcast_matrix_free(&reader->matrix);
    fewcast_labels_free(&reader->labels);
    fewcast_labels_free(&reader->class_names);
    fewcast_labels_free(&reader->ids);
}

static fewcast_status label_as_one_class(fewcast_labels *labels, size_t rows, fewcast_error *err) {
    uint32_t id = 0;
    fewcast_status status = fewcast_labels_intern(labels, "", 0, &id, err);
    return status == FEWCAST_OK ? fewcast_labels_add_ids(labels, id, rows, err) : status;
}

static fewcast_status make_bank(fewcast_reader *reader, fewcast_bank **out) {
    fewcast_matrix *matrix = &reader->matrix;
    if (reader->options.ignores_labels) fewcast_labels_free(&reader->labels);
    bool has_missing = reader->options.labels_may_be_missing && reader->labels.rows > 0;
    fewcast_status status = fewcast_matrix_finish(matrix, reader->err);
    if (status == FEWCAST_OK) status = fewcast_finish_ids(reader, matrix->rows);
    if (status == FEWCAST_OK) status = fewcast_reader_check_labels(reader, matrix->rows);
    if (status == FEWCAST_OK && reader->labels.rows == 0)
        status = label_as_one_class(&reader->labels, matrix->rows, reader->err);
    if (status != FEWCAST_OK) return status;
    assert(reader->labels.rows == matrix->rows);
    fewcast_bank *bank = fewcast_alloc(1, sizeof *bank);
    if (!bank) return fewcast_out_of_memory(reader->err);
    *bank = (fewcast_bank){.rows = matrix->rows,
                           .dimensions = matrix->dimensions,
                           .values = matrix->values,
                           .offset = matrix->offset};
    *matrix = (fewcast_matrix){0};
    status = has_missing ? fewcast_labels_finish_with_missing(&reader->labels, &reader->class_names,
                                                              bank, reader->warnings, reader->err)
                         : fewcast_labels_finish(&reader->labels, &reader->class_names, bank,
                                                 reader->warnings, reader->err);
    if (status == FEWCAST_OK)
        *out = bank;
    else
        fewcast_bank_free(bank);
    return status;
}

/* Leaves the labels in the reader, for the features to be checked against. */
static fewcast_status read_label_file(fewcast_reader *reader) {
    const char *path = reader->options.labels;
    fewcast_read_options options = reader->options;
    fewcast_reader_note(reader, "label file: %s", fewcast_input_name(path));
    reader->options.labels = NULL;
    reader->options.labels_optional = false;
    reader->wants_labels_only = true;
    fewcast_status status = gather_file(reader, path);
    reader->wants_labels_only = false;
    reader->options = options;
    if (status == FEWCAST_OK && reader->labels.rows == 0)
        status = fewcast_refuse(reader->err, "found no labels; name their place with "
                                             "--labels-key or --label-column");
    if (status != FEWCAST_OK) fewcast_error_prefix(reader->err, "%s", fewcast_input_name(path));
    return status;
}

static fewcast_status read_file(fewcast_reader *reader, const char *path, fewcast_bank **out) {
    reader->labels.may_be_missing = reader->options.labels_may_be_missing;
    reader->ids.may_be_missing = true;
    reader->options.labels_optional |= reader->options.ignores_labels;
    reader->ignores_missing_keys |= reader->options.ignores_labels;
    fewcast_status status = reader->options.labels ? read_label_file(reader) : FEWCAST_OK;
    if (status == FEWCAST_OK) {
        status = gather_file(reader, path);
        if (status == FEWCAST_OK) status = make_bank(reader, out);
        if (status != FEWCAST_OK) fewcast_error_prefix(reader->err, "%s", fewcast_input_name(path));
    }
    free_results(reader);
    return status;
}

fewcast_status fewcast_read_bank(const char *path, const fewcast_read_options *options,
                                 fewcast_bank **out, fewcast_warnings *warnings,
                                 fewcast_error *err) {
    *out = NULL;
    fewcast_reader reader = {.warnings = warnings, .err = err};
    if (options) reader.options = *options;
    if (reader.options.labels && strcmp(path, "-") == 0 && strcmp(reader.options.labels, "-") == 0)
        return fewcast_refuse(err, "standard input can give the features or the labels, not both");
    return read_file(&reader, path, out);
}

static fewcast_status add_arrays(fewcast_reader *reader, const fewcast_arrays *arrays) {
    fewcast_error *err = reader->err;
    if (!arrays->floats == !arrays->doubles)
        return fewcast_refuse(err, "give the features either as floats or as doubles");
    if (arrays->integer_labels && arrays->string_labels)
        return fewcast_refuse(err, "give the labels either as integers or as strings");
    fewcast_matrix *matrix = &reader->matrix;
    fewcast_status status = fewcast_matrix_start(matrix, arrays->rows, arrays->dimensions, err);
    if (status != FEWCAST_OK) return status;
    status = arrays->floats
                 ? fewcast_matrix_add_floats(matrix, arrays->floats, arrays->rows, err)
                 : fewcast_matrix_add_doubles(matrix, arrays->doubles, arrays->rows, err);
    for (size_t row = 0; status == FEWCAST_OK && row < arrays->rows; row++) {
        if (arrays->integer_labels) {
            status = fewcast_labels_add_integer(&reader->labels, arrays->integer_labels[row], err);
        } else if (arrays->string_labels) {
            const char *label = arrays->string_labels[row] ? arrays->string_labels[row] : "";
            status = fewcast_labels_add_text(&reader->labels, label, strlen(label), err);
        }
    }
    return status;
}

fewcast_status fewcast_read_arrays(const fewcast_arrays *arrays, fewcast_bank **out,
                                   fewcast_error *err) {
    *out = NULL;
    fewcast_reader reader = {.options.labels_optional = true, .err = err};
    reader.labels.may_be_missing = reader.options.labels_may_be_missing =
        arrays->labels_may_be_missing;
    fewcast_status status = add_arrays(&reader, arrays);
    if (status == FEWCAST_OK) status = make_bank(&reader, out);
    free_results(&reader);
    return status;
}

/* Where both files have the same classes, each row must have the same one. */
static size_t first_renamed_row(const fewcast_bank *bank, const fewcast_bank *other) {
    for (size_t c = 0; c < bank->classes; c++)
        if (strcmp(bank->class_names[c], other->class_names[c]) != 0) return bank->rows;
    size_t row = 0;
    while (row < bank->rows && bank->labels[row] == other->labels[row])
        row++;
    return row;
}

static bool lacks_label(const fewcast_bank *bank, size_t row) {
    return !*bank->class_names[bank->labels[row]];
}

/* The names may differ (numbers in one file, words in the other), but not which rows go together.
 */
static fewcast_status check_same_rows(const fewcast_bank *bank, const fewcast_bank *other,
                                      fewcast_error *err) {
    if (other->rows != bank->rows)
        return fewcast_refuse(err, "cannot join %zu rows to the bank's %zu", other->rows,
                              bank->rows);
    if (other->classes == 1 || bank->classes == 1) return FEWCAST_OK;
    uint32_t *first_rows = fewcast_alloc(bank->classes + other->classes, sizeof *first_rows);
    if (!first_rows) return fewcast_out_of_memory(err);
    size_t row = 0;
    bool some_lack = false;
    for (; row < bank->rows; row++) {
        some_lack |= lacks_label(bank, row) || lacks_label(other, row);
        if (lacks_label(bank, row) || lacks_label(other, row)) continue;
        uint32_t *ours = &first_rows[bank->labels[row]];
        uint32_t *theirs = &first_rows[bank->classes + other->labels[row]];
        if (*ours != *theirs) break;
        if (*ours == 0) *ours = *theirs = (uint32_t)row + 1;
    }
    free(first_rows);
    if (row == bank->rows && !some_lack) row = first_renamed_row(bank, other);
    if (row == bank->rows) return FEWCAST_OK;
    return fewcast_refuse(err,
                          "cannot join rows that are in another order: row %zu (counting from 0) "
                          "is labelled '%s' here and '%s' in the bank",
                          row, other->class_names[other->labels[row]],
                          bank->class_names[bank->labels[row]]);
}

static fewcast_status append_columns(fewcast_bank *bank, const fewcast_bank *other,
                                     fewcast_error *err) {
    assert(bank->rows == other->rows);
    size_t left = bank->dimensions;
    size_t right = other->dimensions;
    fewcast_matrix joined = {0};
    fewcast_status status = fewcast_matrix_start(&joined, bank->rows, left + right, err);
    if (status != FEWCAST_OK) return status;
    if (bank->offset || other->offset) {
        joined.offset = fewcast_alloc(left + right, sizeof(double));
        if (!joined.offset) {
            fewcast_matrix_free(&joined);
            return fewcast_out_of_memory(err);
        }
        if (bank->offset) memcpy(joined.offset, bank->offset, left * sizeof(double));
        if (other->offset) memcpy(joined.offset + left, other->offset, right * sizeof(double));
    }
    for (size_t row = 0; row < bank->rows; row++) {
        float *out = joined.values + row * (left + right);
        memcpy(out, bank->values + row * left, left * sizeof(float));
        memcpy(out + left, other->values + row * right, right * sizeof(float));
    }
    free(bank->values);
    free(bank->offset);
    bank->values = joined.values;
    bank->offset = joined.offset;
    bank->dimensions = left + right;
    return FEWCAST_OK;
}

fewcast_status fewcast_read_join(fewcast_bank *bank, const char *path,
                                 const fewcast_read_options *options, fewcast_warnings *warnings,
                                 fewcast_error *err) {
    fewcast_reader reader = {.ignores_missing_keys = true,
                             .expected_rows = bank->rows,
                             .warnings = warnings,
                             .err = err};
    if (options) reader.options = *options;
    reader.options.labels = NULL;
    reader.options.labels_optional = true;
    fewcast_reader_note(&reader, "joined file: %s", fewcast_input_name(path));
    fewcast_bank *other = NULL;
    fewcast_status status = read_file(&reader, path, &other);
    if (status != FEWCAST_OK) return status;
    status = check_same_rows(bank, other, err);
    if (status == FEWCAST_OK) status = append_columns(bank, other, err);
    if (status != FEWCAST_OK) fewcast_error_prefix(err, "%s", fewcast_input_name(path));
    fewcast_bank_free(other);
    return status;
}
