#include <stdlib.h>
#include <string.h>

#include "api/guard.h"
#include "api/handles.h"
#include "base/memory.h"
#include "job/values.h"

static const struct {
    const char *name;
    fewcast_value_fn *parse;
    size_t offset;
} SETTINGS[] = {
    {"labels", fewcast_value_text, offsetof(fewcast_config, bank.labels)},
    {"features-key", fewcast_value_text, offsetof(fewcast_config, bank.features_key)},
    {"labels-key", fewcast_value_text, offsetof(fewcast_config, bank.labels_key)},
    {"label-column", fewcast_value_text, offsetof(fewcast_config, bank.label_column)},
    {"join", fewcast_value_join, offsetof(fewcast_config, bank)},
    {"classes", fewcast_value_text, offsetof(fewcast_config, bank.classes)},
    {"drop-duplicates", fewcast_value_switch, offsetof(fewcast_config, bank.drop_duplicates)},
    {"name", fewcast_value_text, offsetof(fewcast_config, bank.name)},
    {"preprocess", fewcast_value_preprocess, offsetof(fewcast_config, bank.preprocess)},
    {"base", fewcast_value_text, offsetof(fewcast_config, bank.base)},
    {"base-classes", fewcast_value_text, offsetof(fewcast_config, bank.base_classes)},
    {"calibration", fewcast_value_text, offsetof(fewcast_config, bank.calibration)},
    {"estimators", fewcast_value_estimators, offsetof(fewcast_config, estimators)},
    {"target", fewcast_value_share, offsetof(fewcast_config, target)},
    {"priors", fewcast_value_text, offsetof(fewcast_config, priors)},
    {"draws", fewcast_value_positive64, offsetof(fewcast_config, draws)},
    {"seed", fewcast_value_count64, offsetof(fewcast_config, seed)},
    {"mds", fewcast_value_mds, offsetof(fewcast_config, mds)},
    {"solver", fewcast_value_solver, offsetof(fewcast_config, solver)},
};

enum { SETTING_COUNT = sizeof SETTINGS / sizeof *SETTINGS };

const char *fewcast_version(void) {
    return FEWCAST_VERSION;
}

fewcast_config fewcast_config_view(const fewcast_config *config) {
    return config ? *config : (fewcast_config){.draws = fewcast_job_defaults().draws};
}

fewcast_status fewcast_config_create(fewcast_config **out, fewcast_error *err) {
    *out = fewcast_alloc(1, sizeof **out);
    if (!*out) return fewcast_out_of_memory(err);
    **out = fewcast_config_view(NULL);
    return FEWCAST_OK;
}

void fewcast_config_free(fewcast_config *config) {
    if (!config) return;
    fewcast_bank_spec_clear(&config->bank);
    free(config->estimators.items);
    free(config->priors);
    free(config);
}

static fewcast_status unknown_setting(const char *name, fewcast_error *err) {
    const char *names[SETTING_COUNT];
    for (size_t i = 0; i < SETTING_COUNT; i++)
        names[i] = SETTINGS[i].name;
    size_t nearest = fewcast_nearest_name(name, names, SETTING_COUNT);
    if (nearest == SETTING_COUNT)
        return fewcast_fail(err, FEWCAST_BAD_INPUT, "unknown option '%s'", name);
    return fewcast_fail(err, FEWCAST_BAD_INPUT, "unknown option '%s'; did you mean '%s'?", name,
                        names[nearest]);
}

fewcast_status fewcast_config_set(fewcast_config *config, const char *name, const char *value,
                                  fewcast_error *err) {
    if (!config || !name) return fewcast_fail(err, FEWCAST_BAD_INPUT, "the config or name is NULL");
    size_t i = 0;
    while (i < SETTING_COUNT && strcmp(SETTINGS[i].name, name) != 0)
        i++;
    if (i == SETTING_COUNT) return unknown_setting(name, err);
    if (!value || !*value) return fewcast_fail(err, FEWCAST_BAD_INPUT, "%s needs a value", name);
    locale_t before = fewcast_locale_enter();
    fewcast_status status = SETTINGS[i].parse(value, (char *)config + SETTINGS[i].offset, err);
    fewcast_locale_leave(before);
    if (status != FEWCAST_OK) fewcast_error_prefix(err, "%s", name);
    return status;
}

void fewcast_config_set_stop(fewcast_config *config, fewcast_stop_fn *stop, void *context) {
    config->stop = stop;
    config->stop_context = context;
}
