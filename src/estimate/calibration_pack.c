/* A calibration as bytes: sent to other ranks, or hashed. */
#include <string.h>

#include <xxhash.h>

#include "base/memory.h"
#include "estimate/calibration.h"

typedef struct sink {
    void (*put)(void *target, const void *bytes, size_t length);
    void *target;
} sink;

static void put_size(const sink *out, size_t value) {
    out->put(out->target, &value, sizeof value);
}

static void put_items(const sink *out, const void *items, size_t count, size_t size) {
    put_size(out, count);
    if (count > 0) out->put(out->target, items, count * size);
}

static size_t value_count(const fewcast_calibration *calibration,
                          const fewcast_calibration_array *array) {
    return array->length *
           (array->scope == FEWCAST_PER_CELL ? fewcast_calibration_cells(calibration) : 1);
}

static void put_calibration(const sink *out, const fewcast_calibration *calibration) {
    const fewcast_preprocess *preprocess = &calibration->preprocess;
    put_size(out, calibration->dimensions);
    put_size(out, calibration->mds);
    put_items(out, calibration->ways.values, calibration->ways.count, sizeof(uint32_t));
    put_items(out, calibration->shots.values, calibration->shots.count, sizeof(uint32_t));
    put_items(out, calibration->estimators.data, calibration->estimators.length, 1);
    put_size(out, preprocess->dimensions);
    put_size(out, preprocess->count);
    for (size_t i = 0; i < preprocess->count; i++) {
        const fewcast_step *step = &preprocess->steps[i];
        put_size(out, step->kind);
        out->put(out->target, &step->power, sizeof step->power);
        put_items(out, step->mean, step->mean ? preprocess->dimensions : 0, sizeof *step->mean);
    }
    put_size(out, calibration->array_count);
    for (size_t i = 0; i < calibration->array_count; i++) {
        const fewcast_calibration_array *array = &calibration->arrays[i];
        put_items(out, array->name, strlen(array->name), 1);
        put_size(out, array->scope);
        put_size(out, array->length);
        out->put(out->target, array->values, value_count(calibration, array) * sizeof(double));
    }
}

static void append_bytes(void *text, const void *bytes, size_t length) {
    fewcast_text_append(text, bytes, length);
}

static void put_list(const sink *out, const fewcast_calibration *list) {
    for (; list; list = list->next) {
        put_calibration(out, list);
        put_items(out, list->classifier, strlen(list->classifier), 1);
        put_size(out, list->unlabelled);
        put_size(out, list->next != NULL);
    }
}

void fewcast_calibration_pack(const fewcast_calibration *calibration, fewcast_text *bytes) {
    put_list(&(sink){append_bytes, bytes}, calibration);
}

static void hash_bytes(void *hash, const void *bytes, size_t length) {
    uint64_t *value = hash;
    *value = XXH64(bytes, length, *value);
}

uint64_t fewcast_calibration_hash(const fewcast_calibration *calibration) {
    uint64_t hash = 0;
    /* Stored work names a calibration by its hash, so that of a file of 1.0.0 must not change. */
    bool is_plain = !calibration->classifier[0] && calibration->unlabelled == 0;
    (is_plain ? put_calibration : put_list)(&(sink){hash_bytes, &hash}, calibration);
    return hash;
}

static void take(const char **cursor, void *out, size_t length) {
    memcpy(out, *cursor, length);
    *cursor += length;
}

static size_t take_size(const char **cursor) {
    size_t value = 0;
    take(cursor, &value, sizeof value);
    return value;
}

static bool take_list(const char **cursor, fewcast_list *list) {
    list->count = take_size(cursor);
    list->values = fewcast_alloc(list->count, sizeof *list->values);
    if (list->values) take(cursor, list->values, list->count * sizeof *list->values);
    return list->values != NULL;
}

static bool take_text(const char **cursor, fewcast_text *text) {
    size_t length = take_size(cursor);
    fewcast_text_append(text, *cursor, length);
    *cursor += length;
    return !text->failed;
}

static bool take_preprocess(const char **cursor, fewcast_preprocess *preprocess) {
    preprocess->dimensions = take_size(cursor);
    preprocess->count = take_size(cursor);
    for (size_t i = 0; i < preprocess->count; i++) {
        fewcast_step *step = &preprocess->steps[i];
        step->kind = (fewcast_step_kind)take_size(cursor);
        take(cursor, &step->power, sizeof step->power);
        size_t length = take_size(cursor);
        if (length == 0) continue;
        step->mean = fewcast_alloc(length, sizeof *step->mean);
        if (!step->mean) return false;
        take(cursor, step->mean, length * sizeof *step->mean);
    }
    return true;
}

static bool take_arrays(const char **cursor, fewcast_calibration *calibration) {
    size_t count = take_size(cursor);
    for (size_t i = 0; i < count; i++) {
        char name[FEWCAST_ARRAY_NAME] = {0};
        take(cursor, name, take_size(cursor));
        fewcast_array_scope scope = (fewcast_array_scope)take_size(cursor);
        size_t length = take_size(cursor);
        double *values = NULL;
        if (fewcast_calibration_add(calibration, name, scope, length, &values, NULL) != FEWCAST_OK)
            return false;
        take(cursor, values, value_count(calibration, &calibration->arrays[i]) * sizeof *values);
    }
    return true;
}

static bool take_calibration(const char **cursor, fewcast_calibration *calibration) {
    calibration->dimensions = take_size(cursor);
    calibration->mds = (fewcast_mds)take_size(cursor);
    if (!take_list(cursor, &calibration->ways) || !take_list(cursor, &calibration->shots) ||
        !take_text(cursor, &calibration->estimators) ||
        !take_preprocess(cursor, &calibration->preprocess) || !take_arrays(cursor, calibration))
        return false;
    take(cursor, calibration->classifier, take_size(cursor));
    calibration->unlabelled = take_size(cursor);
    return true;
}

fewcast_status fewcast_calibration_unpack(const void *bytes, fewcast_calibration **out,
                                          fewcast_error *err) {
    const char *cursor = bytes;
    for (fewcast_calibration **link = out;; link = &(*link)->next) {
        *link = fewcast_alloc(1, sizeof **link);
        if (!*link || !take_calibration(&cursor, *link)) break;
        if (!take_size(&cursor)) return FEWCAST_OK;
    }
    fewcast_calibration_free(*out);
    *out = NULL;
    return fewcast_out_of_memory(err);
}
