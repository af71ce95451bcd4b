#include <stdlib.h>

#include "api/handles.h"
#include "base/memory.h"

void fewcast_features_free(fewcast_features *features) {
    if (!features) return;
    fewcast_user_rows_clear(&features->rows);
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
    fewcast_status status = fewcast_read_support(&spec, &features->warnings, &features->rows, err);
    fewcast_files_unlock();
    fewcast_locale_leave(before);
    return hand_over(features, status, out);
}

static fewcast_status from_arrays(const fewcast_arrays *arrays, const fewcast_config *config,
                                  fewcast_features **out, fewcast_error *err) {
    *out = NULL;
    fewcast_bank_spec spec = fewcast_config_view(config).bank;
    spec.path = NULL;
    if (!arrays->floats && !arrays->doubles)
        return fewcast_fail(err, FEWCAST_BAD_INPUT, "the values are NULL");
    if (spec.labels || spec.join.count > 0)
        return fewcast_fail(err, FEWCAST_BAD_INPUT,
                            "the options labels and join are for files, not for arrays");
    fewcast_features *features = fewcast_alloc(1, sizeof *features);
    if (!features) return fewcast_out_of_memory(err);
    fewcast_status status =
        fewcast_user_rows_of_arrays(arrays, &spec, &features->warnings, &features->rows, err);
    return hand_over(features, status, out);
}

static fewcast_status from_labelled(const fewcast_arrays *arrays, const fewcast_config *config,
                                    fewcast_features **out, fewcast_error *err) {
    *out = NULL;
    if (!arrays->string_labels) return fewcast_fail(err, FEWCAST_BAD_INPUT, "the labels are NULL");
    return from_arrays(arrays, config, out, err);
}

fewcast_status fewcast_features_from_floats(const float *values, size_t rows, size_t dimensions,
                                            const char *const *labels, const fewcast_config *config,
                                            fewcast_features **out, fewcast_error *err) {
    fewcast_arrays arrays = {
        .rows = rows, .dimensions = dimensions, .floats = values, .string_labels = labels};
    return from_labelled(&arrays, config, out, err);
}

fewcast_status fewcast_features_from_doubles(const double *values, size_t rows, size_t dimensions,
                                             const char *const *labels,
                                             const fewcast_config *config, fewcast_features **out,
                                             fewcast_error *err) {
    fewcast_arrays arrays = {
        .rows = rows, .dimensions = dimensions, .doubles = values, .string_labels = labels};
    return from_labelled(&arrays, config, out, err);
}

fewcast_status fewcast_unlabelled_from_floats(const float *values, size_t rows, size_t dimensions,
                                              fewcast_features **out, fewcast_error *err) {
    fewcast_arrays arrays = {.rows = rows, .dimensions = dimensions, .floats = values};
    return from_arrays(&arrays, NULL, out, err);
}

fewcast_status fewcast_unlabelled_from_doubles(const double *values, size_t rows, size_t dimensions,
                                               fewcast_features **out, fewcast_error *err) {
    fewcast_arrays arrays = {.rows = rows, .dimensions = dimensions, .doubles = values};
    return from_arrays(&arrays, NULL, out, err);
}

size_t fewcast_features_unlabelled_rows(const fewcast_features *features) {
    return features->rows.unlabelled ? features->rows.unlabelled->rows : 0;
}

size_t fewcast_features_rows(const fewcast_features *features) {
    return fewcast_features_bank(features)->rows;
}

size_t fewcast_features_dimensions(const fewcast_features *features) {
    return fewcast_features_bank(features)->dimensions;
}

size_t fewcast_features_classes(const fewcast_features *features) {
    return fewcast_features_bank(features)->classes;
}

const char *fewcast_features_class_name(const fewcast_features *features, size_t class_index) {
    return class_index < fewcast_features_bank(features)->classes
               ? fewcast_features_bank(features)->class_names[class_index]
               : NULL;
}

const uint32_t *fewcast_features_labels(const fewcast_features *features) {
    return fewcast_features_bank(features)->labels;
}

const float *fewcast_features_values(const fewcast_features *features) {
    return fewcast_features_bank(features)->values;
}

const double *fewcast_features_offset(const fewcast_features *features) {
    return fewcast_features_bank(features)->offset;
}

const char *fewcast_features_warning(const fewcast_features *features, size_t index) {
    return index < features->warnings.count ? features->warnings.messages[index] : NULL;
}
