#include <stdlib.h>
#include <string.h>

#include "api/handles.h"
#include "base/memory.h"
#include "io/read.h"

void fewcast_features_free(fewcast_features *features) {
    if (!features) return;
    fewcast_bank_free(features->bank);
    free(features->path);
    fewcast_warnings_clear(&features->warnings);
    free(features);
}

static fewcast_status hand_over(fewcast_features *features, fewcast_status status,
                                fewcast_features **out) {
    if (status != FEWCAST_OK) fewcast_features_free(features);
    *out = status == FEWCAST_OK ? features : NULL;
    return status;
}

fewcast_status fewcast_features_read(const char *path, const fewcast_config *config,
                                     fewcast_features **out, fewcast_error *err) {
    *out = NULL;
    if (!path) return fewcast_fail(err, FEWCAST_BAD_INPUT, "the path is NULL");
    fewcast_features *features = fewcast_alloc(1, sizeof *features);
    if (!features) return fewcast_out_of_memory(err);
    fewcast_bank_spec spec = fewcast_config_view(config).bank;
    spec.path = features->path = fewcast_strdup(path);
    if (!spec.path) return hand_over(features, fewcast_out_of_memory(err), out);

    locale_t before = fewcast_locale_enter();
    fewcast_files_lock();
    fewcast_status status = fewcast_load_bank(&spec, &features->warnings, &features->bank, err);
    fewcast_files_unlock();
    fewcast_locale_leave(before);
    return hand_over(features, status, out);
}

static fewcast_status from_arrays(const fewcast_arrays *arrays, const fewcast_config *config,
                                  fewcast_features **out, fewcast_error *err) {
    *out = NULL;
    fewcast_bank_spec spec = fewcast_config_view(config).bank;
    if (!(arrays->floats || arrays->doubles) || !arrays->string_labels)
        return fewcast_fail(err, FEWCAST_BAD_INPUT, "the values or the labels are NULL");
    if (spec.labels || spec.join.count > 0)
        return fewcast_fail(err, FEWCAST_BAD_INPUT,
                            "the options labels and join are for files, not for arrays");
    for (size_t row = 0; row < arrays->rows; row++)
        if (!arrays->string_labels[row])
            return fewcast_fail(err, FEWCAST_BAD_INPUT, "the label of row %zu is NULL", row);
    fewcast_features *features = fewcast_alloc(1, sizeof *features);
    if (!features) return fewcast_out_of_memory(err);
    fewcast_status status = fewcast_read_arrays(arrays, &features->bank, err);
    if (status == FEWCAST_OK)
        status = fewcast_load_select(&spec, features->bank, &features->warnings, err);
    return hand_over(features, status, out);
}

fewcast_status fewcast_features_from_floats(const float *values, size_t rows, size_t dimensions,
                                            const char *const *labels, const fewcast_config *config,
                                            fewcast_features **out, fewcast_error *err) {
    fewcast_arrays arrays = {
        .rows = rows, .dimensions = dimensions, .floats = values, .string_labels = labels};
    return from_arrays(&arrays, config, out, err);
}

fewcast_status fewcast_features_from_doubles(const double *values, size_t rows, size_t dimensions,
                                             const char *const *labels,
                                             const fewcast_config *config, fewcast_features **out,
                                             fewcast_error *err) {
    fewcast_arrays arrays = {
        .rows = rows, .dimensions = dimensions, .doubles = values, .string_labels = labels};
    return from_arrays(&arrays, config, out, err);
}

/* NULL for NULL. */
static void *duplicate(const void *source, size_t count, size_t size, bool *failed) {
    if (!source) return NULL;
    void *copy = fewcast_alloc_aligned(count, size);
    if (copy) return memcpy(copy, source, count * size);
    *failed = true;
    return NULL;
}

fewcast_status fewcast_features_copy_bank(const fewcast_features *features, fewcast_bank **out,
                                          fewcast_error *err) {
    const fewcast_bank *bank = features->bank;
    fewcast_bank *copy = *out = fewcast_alloc(1, sizeof *copy);
    if (!copy) return fewcast_out_of_memory(err);
    bool failed = false;
    *copy = *bank;
    copy->values = duplicate(bank->values, bank->rows * bank->dimensions, sizeof(float), &failed);
    copy->offset = duplicate(bank->offset, bank->dimensions, sizeof(double), &failed);
    copy->labels = duplicate(bank->labels, bank->rows, sizeof(uint32_t), &failed);
    copy->source_rows = duplicate(bank->source_rows, bank->rows, sizeof(uint32_t), &failed);
    copy->class_names = fewcast_alloc(bank->classes, sizeof(char *));
    failed |= !copy->class_names;
    for (size_t c = 0; c < bank->classes && !failed; c++) {
        copy->class_names[c] = fewcast_strdup(bank->class_names[c]);
        failed = !copy->class_names[c];
    }
    if (!failed) return FEWCAST_OK;
    fewcast_bank_free(copy);
    *out = NULL;
    return fewcast_out_of_memory(err);
}

size_t fewcast_features_rows(const fewcast_features *features) {
    return features->bank->rows;
}

size_t fewcast_features_dimensions(const fewcast_features *features) {
    return features->bank->dimensions;
}

size_t fewcast_features_classes(const fewcast_features *features) {
    return features->bank->classes;
}

const char *fewcast_features_class_name(const fewcast_features *features, size_t class_index) {
    return class_index < features->bank->classes ? features->bank->class_names[class_index] : NULL;
}

const uint32_t *fewcast_features_labels(const fewcast_features *features) {
    return features->bank->labels;
}

const float *fewcast_features_values(const fewcast_features *features) {
    return features->bank->values;
}

const double *fewcast_features_offset(const fewcast_features *features) {
    return features->bank->offset;
}

const char *fewcast_features_warning(const fewcast_features *features, size_t index) {
    return index < features->warnings.count ? features->warnings.messages[index] : NULL;
}
