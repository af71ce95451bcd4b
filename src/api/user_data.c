/* From a caller's handles and options to the inputs of its task. */
#include "api/handles.h"
#include "base/memory.h"

void fewcast_take_warnings(fewcast_warnings *warnings, const fewcast_features *features) {
    for (size_t i = 0; i < features->warnings.count; i++)
        fewcast_warn(warnings, "%s", features->warnings.messages[i]);
}

static fewcast_status load_shots(fewcast_bank_spec spec, fewcast_user_rows *rows,
                                 fewcast_user_data *out, fewcast_error *err) {
    const char *name = spec.name ? spec.name : spec.path;
    out->name = fewcast_strdup(name ? name : "support");
    if (!out->name) return fewcast_out_of_memory(err);
    fewcast_bank *bank = rows->labelled;
    rows->labelled = NULL;
    bool reads_files = spec.calibration || spec.base || spec.base_classes;
    if (reads_files) fewcast_files_lock();
    fewcast_status status = fewcast_load_prepare(&spec, bank, &out->warnings, &out->loaded, err);
    if (reads_files) fewcast_files_unlock();
    return status;
}

/* `*path` is their file's, if they have one. */
static fewcast_status get_unlabelled(const fewcast_config *config, fewcast_user_data *inputs,
                                     fewcast_user_rows *rows, const char **path,
                                     fewcast_error *err) {
    const fewcast_features *given = config->unlabelled_features;
    size_t sources = config->unlabelled.count + (given != NULL);
    if (sources == 0) return FEWCAST_OK;
    if (sources > 1)
        return fewcast_fail(err, FEWCAST_BAD_INPUT,
                            "give one set of unlabelled rows for a support, not %zu", sources);
    if (given && given->rows.labelled)
        return fewcast_fail(err, FEWCAST_BAD_INPUT,
                            "the unlabelled rows must come from a fewcast_unlabelled_ function");
    *path = given ? given->path : config->unlabelled.items[0];
    if (given) {
        fewcast_take_warnings(&inputs->warnings, given);
        return fewcast_user_rows_copy(&given->rows, rows, err);
    }
    size_t dimensions = inputs->loaded.pool->dimensions;
    fewcast_files_lock();
    fewcast_status status =
        fewcast_read_unlabelled(*path, &config->bank, dimensions, &inputs->warnings, rows, err);
    fewcast_files_unlock();
    if (status == FEWCAST_BAD_INPUT)
        fewcast_error_prefix(err, "--unlabelled needs 1 or more rows of %zu finite numbers",
                             dimensions);
    return status;
}

fewcast_status fewcast_user_data_make(const fewcast_features *support, const fewcast_config *config,
                                      fewcast_user_data *out, fewcast_error *err) {
    if (!support) return fewcast_fail(err, FEWCAST_BAD_INPUT, "the support is NULL");
    if (!support->rows.labelled)
        return fewcast_fail(err, FEWCAST_BAD_INPUT, "the support has no labels");
    fewcast_bank_spec spec = config->bank;
    spec.path = support->path;
    fewcast_take_warnings(&out->warnings, support);
    fewcast_user_rows own = {0};
    fewcast_user_rows given = {0};
    const char *path = support->path;
    fewcast_status status = fewcast_user_rows_copy(&support->rows, &own, err);
    if (status == FEWCAST_OK) status = load_shots(spec, &own, out, err);
    if (status != FEWCAST_OK) goto done;
    status = fewcast_user_data_make_set(out, config, err);
    if (status != FEWCAST_OK && path) fewcast_error_prefix(err, "%s", path);
    if (status == FEWCAST_OK) status = get_unlabelled(config, out, &given, &path, err);
    if (status != FEWCAST_OK) goto done;
    status = fewcast_user_data_add_unlabelled(out, &own, &given, err);
    if (status != FEWCAST_OK && path) fewcast_error_prefix(err, "%s", path);
done:
    fewcast_user_rows_clear(&own);
    fewcast_user_rows_clear(&given);
    return status;
}
