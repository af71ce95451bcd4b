/* From gathered labels to a bank's classes: their spelling, order and names. */
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "io/content/labels.h"
#include "io/text/decimal.h"
#include "io/text/encoding.h"

typedef struct {
    const char *name;
    int64_t number;
    uint32_t id;
} class_key;

static bool parse_integer(const char *text, int64_t *value) {
    const char *digits = text + (*text == '-' || *text == '+');
    if (!*digits || digits[strspn(digits, "0123456789")]) return false;
    errno = 0;
    *value = strtoll(text, NULL, 10);
    return errno == 0;
}

/* "3.0" and "3.000e+00" are how programs print the label 3 from an array of floats. */
static bool parse_whole_float(const char *text, int64_t *value) {
    const char *point = strpbrk(text, ".,");
    double real = 0;
    if (!point || !fewcast_parse_decimal(text, strlen(text), *point, &real)) return false;
    if (!(fabs(real) < 0x1p53) || real != floor(real)) return false;
    *value = (int64_t)real;
    return true;
}

static bool all_whole(const fewcast_labels *labels) {
    int64_t value = 0;
    for (size_t id = 0; id < labels->count; id++)
        if (!parse_integer(labels->names[id], &value) &&
            !parse_whole_float(labels->names[id], &value))
            return false;
    return true;
}

/* Interns the final spelling of each name in `spelled`, which may merge some. */
static fewcast_status respell(const fewcast_labels *labels, bool whole, fewcast_labels *spelled,
                              uint32_t *new_ids, fewcast_warnings *warnings, fewcast_error *err) {
    fewcast_text text = {0};
    fewcast_status status = FEWCAST_OK;
    bool warned = false;
    for (size_t id = 0; status == FEWCAST_OK && id < labels->count; id++) {
        const char *name = labels->names[id];
        int64_t value = 0;
        text.length = 0;
        if (whole && parse_whole_float(name, &value)) {
            fewcast_text_printf(&text, "%" PRId64, value);
        } else if (!fewcast_append_as_utf8(&text, name, strlen(name)) && !warned && !text.failed) {
            fewcast_warn(warnings, "the labels are not UTF-8; read as Windows-1252, one is '%s'",
                         text.data);
            warned = true;
        }
        status = text.failed
                     ? fewcast_out_of_memory(err)
                     : fewcast_labels_intern(spelled, text.data, text.length, &new_ids[id], err);
    }
    fewcast_text_free(&text);
    return status;
}

static int compare_classes(const void *a, const void *b) {
    const class_key *left = a;
    const class_key *right = b;
    if (left->number != right->number) return left->number < right->number ? -1 : 1;
    return strcmp(left->name, right->name);
}

/* Class names go by the label's value where they can, and else by its rank. */
static bool apply_class_names(class_key *keys, size_t count, const fewcast_labels *class_names) {
    bool by_value = true;
    for (size_t c = 0; c < count; c++)
        by_value = by_value && keys[c].number >= 0 && (uint64_t)keys[c].number < class_names->rows;
    if (!by_value && class_names->rows != count) return false;
    for (size_t c = 0; c < count; c++)
        keys[c].name = class_names->names[class_names->ids[by_value ? (size_t)keys[c].number : c]];
    return true;
}

/* Two classes may share a name (ImageNet has two cranes); the later gets its label added. */
static fewcast_status name_classes(const class_key *keys, size_t count, fewcast_bank *bank,
                                   fewcast_error *err) {
    fewcast_labels names = {0};
    fewcast_text text = {0};
    fewcast_status status = FEWCAST_OK;
    for (size_t c = 0; status == FEWCAST_OK && c < count; c++) {
        text.length = 0;
        (void)fewcast_append_as_utf8(&text, keys[c].name, strlen(keys[c].name));
        while (status == FEWCAST_OK && names.count == c) {
            uint32_t id = 0;
            status = text.failed ? fewcast_out_of_memory(err)
                                 : fewcast_labels_intern(&names, text.data, text.length, &id, err);
            if (names.count == c) fewcast_text_printf(&text, " (%" PRId64 ")", keys[c].number);
        }
    }
    bank->class_names = names.names;
    bank->classes = names.count;
    free(names.slots);
    fewcast_text_free(&text);
    return status;
}

/* The next character that a reader would notice, in lower case. */
static int next_visible(const char **at) {
    for (;; ++*at) {
        bool no_break_space = strncmp(*at, "\u00A0", 2) == 0;
        *at += no_break_space;
        bool final_stop = **at == '.' && (*at)[1] == '\0';
        if (!no_break_space && !final_stop && **at != ' ' && **at != '\t') break;
    }
    int character = (unsigned char)*(*at)++;
    return character >= 'A' && character <= 'Z' ? character - 'A' + 'a' : character;
}

static int compare_visible(const char *a, const char *b) {
    for (;;) {
        int left = next_visible(&a);
        int right = next_visible(&b);
        if (left != right || left == 0) return left - right;
    }
}

static int compare_folded(const void *a, const void *b) {
    int order = compare_visible(((const class_key *)a)->name, ((const class_key *)b)->name);
    return order ? order : compare_classes(a, b);
}

/* Reorders `keys`. */
static void warn_of_lookalikes(class_key *keys, size_t count, fewcast_warnings *warnings) {
    qsort(keys, count, sizeof *keys, compare_folded);
    for (size_t c = 1; c < count; c++) {
        const char *first = keys[c - 1].name;
        const char *second = keys[c].name;
        if (compare_visible(first, second) != 0 || strcmp(first, second) == 0) continue;
        fewcast_warn(warnings, "the labels '%s' and '%s' look alike, and count as two classes",
                     first, second);
        return;
    }
}

fewcast_status fewcast_labels_finish(fewcast_labels *labels, const fewcast_labels *class_names,
                                     fewcast_bank *bank, fewcast_warnings *warnings,
                                     fewcast_error *err) {
    fewcast_labels spelled = {0};
    uint32_t *new_ids = fewcast_alloc(labels->count, sizeof *new_ids);
    uint32_t *places = fewcast_alloc(labels->count, sizeof *places);
    class_key *keys = fewcast_alloc(labels->count, sizeof *keys);
    bool whole = all_whole(labels);
    fewcast_status status = new_ids && places && keys
                                ? respell(labels, whole, &spelled, new_ids, warnings, err)
                                : fewcast_out_of_memory(err);
    if (status != FEWCAST_OK) goto done;

    size_t count = spelled.count;
    for (size_t id = 0; id < count; id++) {
        keys[id] = (class_key){.name = spelled.names[id], .id = (uint32_t)id};
        if (whole) (void)parse_integer(keys[id].name, &keys[id].number);
    }
    if (!labels->keep_order) qsort(keys, count, sizeof *keys, compare_classes);
    for (size_t c = 0; c < count; c++)
        places[keys[c].id] = (uint32_t)c;
    for (size_t row = 0; row < labels->rows; row++)
        labels->ids[row] = places[new_ids[labels->ids[row]]];
    bank->labels = labels->ids;
    labels->ids = NULL;

    if (whole && class_names && class_names->rows > 0 &&
        !apply_class_names(keys, count, class_names))
        fewcast_warn(warnings, "the %zu class names do not fit the %zu labels, and are not used",
                     class_names->rows, count);
    status = name_classes(keys, count, bank, err);
    warn_of_lookalikes(keys, count, warnings);
done:
    fewcast_labels_free(&spelled);
    free(new_ids);
    free(places);
    free(keys);
    return status;
}
