#include "io/find/records.h"

#include <inttypes.h>

#include "io/find/choice.h"
#include "io/find/gather.h"
#include "io/find/ids.h"
#include "io/names.h"

/* The fields that hold the features and the label, which the first record decides. */
typedef struct {
    bool chosen, has_label;
    fewcast_key features, label;
} record_fields;

static bool is_single(const fewcast_node *node) {
    return node->kind == FEWCAST_NODE_TEXT || fewcast_node_rank(node) == 0;
}

bool fewcast_holds_records(const fewcast_node *node) {
    if (node->kind != FEWCAST_NODE_LIST || node->count == 0) return false;
    node = node->items[0];
    if (node->kind == FEWCAST_NODE_DICT) return true;
    if (node->kind != FEWCAST_NODE_LIST || node->count != 2) return false;
    return (fewcast_node_rank(node->items[0]) > 0 && is_single(node->items[1])) ||
           (fewcast_node_rank(node->items[1]) > 0 && is_single(node->items[0]));
}

static int rank_as_features(const char *key, const fewcast_node *value) {
    if (fewcast_names_features(key)) return fewcast_node_rank(value) > 0 ? 3 : 1;
    return fewcast_node_rank(value) > 0 && !fewcast_names_labels(key) ? 2 : 0;
}

static int rank_as_label(const fewcast_reader *reader, const char *key, const fewcast_node *value) {
    if (fewcast_names_labels(key)) return 1 + fewcast_names_labels(key);
    if (reader->options.labels_optional || fewcast_names_identifier(key)) return 0;
    return is_single(value) && value->kind != FEWCAST_NODE_REAL &&
           !fewcast_name_in(key, "object model");
}

static fewcast_status choose_field(fewcast_reader *reader, const fewcast_node *record,
                                   const char *wanted, bool label, fewcast_choice *choice) {
    size_t entry = wanted ? fewcast_node_find(record, wanted) : SIZE_MAX;
    if (entry != SIZE_MAX) {
        fewcast_choice_offer_entry(choice, 1, record, entry);
        return FEWCAST_OK;
    }
    if (wanted && !reader->ignores_missing_keys)
        return fewcast_refuse(reader->err, "there is no field '%s'; the first record has %s",
                              wanted, fewcast_choice_of_entries(record).listing);
    for (size_t i = 0; i < fewcast_node_entries(record); i++) {
        fewcast_key key = fewcast_node_key(record, i);
        const fewcast_node *value = fewcast_node_value(record, i);
        int rank =
            label ? rank_as_label(reader, key.text, value) : rank_as_features(key.text, value);
        fewcast_choice_offer_entry(choice, rank, record, i);
    }
    return fewcast_choice_check(choice, label ? "labels" : "features",
                                label ? "--labels-key" : "--features-key", reader->err);
}

static const char *wanted_label(const fewcast_read_options *options) {
    return options->labels_key ? options->labels_key : options->label_column;
}

static fewcast_status choose_label(fewcast_reader *reader, const fewcast_node *record,
                                   record_fields *fields) {
    const fewcast_read_options *options = &reader->options;
    fewcast_choice choice = {0};
    fewcast_status status = choose_field(reader, record, wanted_label(options), true, &choice);
    if (status != FEWCAST_OK || (choice.count == 0 && options->labels_optional)) return status;
    if (choice.count == 0)
        return fewcast_refuse(reader->err,
                              "the first record has no label, only %s; name the field with "
                              "--labels-key, or a file with --labels",
                              fewcast_choice_of_entries(record).listing);
    fields->has_label = true;
    fields->label = fewcast_node_key(record, choice.index);
    fewcast_reader_note(reader, "labels: the field '%s'", fields->label.text);
    return FEWCAST_OK;
}

static fewcast_status choose_fields(fewcast_reader *reader, const fewcast_node *record,
                                    record_fields *fields) {
    const fewcast_read_options *options = &reader->options;
    fields->chosen = true;
    if (!reader->wants_labels_only) {
        fewcast_choice choice = {0};
        fewcast_status status = choose_field(reader, record, options->features_key, false, &choice);
        if (status != FEWCAST_OK) return status;
        if (choice.count == 0)
            return fewcast_refuse(reader->err, "no field is a vector; the first record has %s",
                                  fewcast_choice_of_entries(record).listing);
        fields->features = fewcast_node_key(record, choice.index);
        fewcast_reader_note(reader, "features: the field '%s'", fields->features.text);
    }
    if (options->labels || options->ignores_labels) return FEWCAST_OK;
    if (options->labels_may_be_missing) return FEWCAST_OK; /* see label_if_labelled */
    return choose_label(reader, record, fields);
}

static fewcast_status find_field(fewcast_reader *reader, const fewcast_node *record,
                                 const char *key, const fewcast_node **out) {
    size_t entry = fewcast_node_find(record, key);
    if (entry == SIZE_MAX)
        return fewcast_refuse(reader->err, "the record has no '%s', only %s", key,
                              fewcast_choice_of_entries(record).listing);
    *out = fewcast_node_value(record, entry);
    return fewcast_reader_spend(reader, (double)record->count);
}

static fewcast_status label_rows(fewcast_reader *reader, const fewcast_node *label, size_t rows) {
    fewcast_labels *labels = &reader->labels;
    if (rows > 1 && fewcast_node_length(label) == rows) /* a batch */
        return fewcast_gather_labels(reader, label, labels);
    size_t known = labels->count;
    fewcast_status status = fewcast_gather_label(reader, label, rows);
    if (status != FEWCAST_OK || rows == 1) return status;
    labels->keep_order = true;
    if (labels->count == known)
        fewcast_warn(reader->warnings, "several entries are named '%s', and count as one class",
                     labels->names[labels->ids[labels->rows - 1]]);
    return FEWCAST_OK;
}

static bool offers_label(const fewcast_reader *reader, const fewcast_node *record) {
    const char *wanted = wanted_label(&reader->options);
    if (wanted && fewcast_node_find(record, wanted) != SIZE_MAX) return true;
    for (size_t i = 0; !wanted && i < fewcast_node_entries(record); i++)
        if (rank_as_label(reader, fewcast_node_key(record, i).text, fewcast_node_value(record, i)))
            return true;
    return false;
}

/* Unlabelled records may lack the field, so the first that has one decides which it is. */
static fewcast_status label_if_labelled(fewcast_reader *reader, const fewcast_node *record,
                                        record_fields *fields, size_t rows) {
    fewcast_status status = FEWCAST_OK;
    if (!fields->has_label && offers_label(reader, record))
        status = choose_label(reader, record, fields);
    if (status != FEWCAST_OK) return status;
    size_t entry = fields->has_label ? fewcast_node_find(record, fields->label.text) : SIZE_MAX;
    if (entry != SIZE_MAX) return label_rows(reader, fewcast_node_value(record, entry), rows);
    return fewcast_gather_label(reader, &(fewcast_node){.kind = FEWCAST_NODE_NONE}, rows);
}

static fewcast_status gather_record(fewcast_reader *reader, const fewcast_node *record,
                                    record_fields *fields) {
    fewcast_status status = fields->chosen ? FEWCAST_OK : choose_fields(reader, record, fields);
    const fewcast_node *value = NULL;
    size_t rows = 1;
    if (status == FEWCAST_OK && !reader->wants_labels_only) {
        size_t before = reader->matrix.rows;
        status = find_field(reader, record, fields->features.text, &value);
        if (status == FEWCAST_OK) status = fewcast_gather_rows(reader, value);
        rows = reader->matrix.rows - before;
        if (status == FEWCAST_OK) status = fewcast_gather_ids(reader, record);
    }
    const fewcast_read_options *options = &reader->options;
    if (status != FEWCAST_OK || rows == 0 || options->labels || options->ignores_labels)
        return status;
    if (options->labels_may_be_missing) return label_if_labelled(reader, record, fields, rows);
    if (!fields->has_label) return FEWCAST_OK;
    status = find_field(reader, record, fields->label.text, &value);
    return status == FEWCAST_OK ? label_rows(reader, value, rows) : status;
}

static fewcast_status start_matrix(fewcast_reader *reader, const fewcast_node *list,
                                   const char *key) {
    uint64_t total = 0;
    uint64_t width = 0;
    for (size_t i = 0; i < list->count && total <= FEWCAST_MOST_ROWS; i++) {
        const fewcast_node *value = NULL;
        uint64_t rows = 0;
        fewcast_status status = find_field(reader, list->items[i], key, &value);
        if (status == FEWCAST_OK) status = fewcast_count_rows(reader, value, &rows);
        if (status != FEWCAST_OK) {
            fewcast_error_prefix(reader->err, "item %zu", i);
            return status;
        }
        if (i == 0) width = fewcast_node_width(value);
        total += rows;
    }
    return fewcast_reader_start(reader, total, width);
}

fewcast_status fewcast_gather_records(fewcast_reader *reader, const fewcast_node *list) {
    record_fields fields = {0};
    fewcast_status status = choose_fields(reader, list->items[0], &fields);
    if (status == FEWCAST_OK && !reader->wants_labels_only)
        status = start_matrix(reader, list, fields.features.text);
    for (size_t i = 0; status == FEWCAST_OK && i < list->count; i++) {
        status = gather_record(reader, list->items[i], &fields);
        if (status != FEWCAST_OK) fewcast_error_prefix(reader->err, "item %zu", i);
    }
    return status;
}

fewcast_status fewcast_gather_record_stream(fewcast_reader *reader) {
    record_fields fields = {0};
    for (fewcast_arena_mark mark = fewcast_arena_here(&reader->arena);;) {
        fewcast_node *record = NULL;
        uint64_t line = 0;
        fewcast_status status = reader->next_record(reader, &record, &line);
        if (status != FEWCAST_OK || !record) return status;
        status = gather_record(reader, record, &fields);
        if (status != FEWCAST_OK) {
            fewcast_error_prefix(reader->err, "line %" PRIu64, line);
            return status;
        }
        fewcast_arena_rewind(&reader->arena, mark);
    }
}
