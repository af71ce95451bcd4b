#include "job/settings.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

fewcast_status fewcast_settings_add(fewcast_settings *settings, const fewcast_option *option,
                                    const char *value, size_t bank, size_t line,
                                    fewcast_error *err) {
    fewcast_setting *grown = fewcast_realloc(settings->items, settings->count + 1, sizeof *grown);
    if (!grown) return fewcast_out_of_memory(err);
    settings->items = grown;
    char *copy = fewcast_strdup(value);
    if (!copy) return fewcast_out_of_memory(err);
    grown[settings->count++] = (fewcast_setting){option, copy, bank, line};
    return FEWCAST_OK;
}

const fewcast_setting *fewcast_settings_find(const fewcast_settings *settings, const char *name,
                                             size_t bank) {
    for (size_t i = settings->count; i-- > 0;)
        if (strcmp(settings->items[i].option->name, name) == 0 && settings->items[i].bank == bank)
            return &settings->items[i];
    return NULL;
}

void fewcast_settings_clear(fewcast_settings *settings) {
    for (size_t i = 0; i < settings->count; i++)
        free(settings->items[i].value);
    free(settings->items);
    *settings = (fewcast_settings){0};
}

fewcast_status fewcast_config_init(fewcast_config *config, unsigned command, fewcast_error *err) {
    *config = (fewcast_config){.command = command, .job.shard_count = 1};
    fewcast_status status = FEWCAST_OK;
    /* A number has its default under every command: a study records the draws that it lacks. */
    for (const fewcast_option *row = fewcast_options; row->name && status == FEWCAST_OK; row++) {
        assert(!row->preset || row->group != FEWCAST_GROUP_BANK);
        if (row->preset && ((row->commands & command) || row->type < FEWCAST_VALUE_TEXT))
            status = fewcast_option_parse(row, row->preset, config, err);
    }
    return status;
}

static void clear_fields(void *owner, bool of_bank) {
    for (const fewcast_option *row = fewcast_options; row->name; row++)
        if ((row->group == FEWCAST_GROUP_BANK) == of_bank)
            fewcast_value_clear(row->type, fewcast_option_field(row, owner));
}

void fewcast_config_clear(fewcast_config *config) {
    for (size_t b = 0; b < config->job.bank_count; b++)
        clear_fields(&config->job.banks[b], true);
    free(config->job.banks);
    clear_fields(&config->bank, true);
    clear_fields(config, false);
    fewcast_value_clear(FEWCAST_VALUE_STRINGS, &config->operands);
    fewcast_settings_clear(&config->flags);
    *config = (fewcast_config){0};
}

static bool starts_bank(const fewcast_option *option) {
    return strcmp(option->name, "bank") == 0;
}

fewcast_status fewcast_config_add(fewcast_config *config, const fewcast_option *option,
                                  const char *value, fewcast_error *err) {
    bool of_bank = option->group == FEWCAST_GROUP_BANK;
    size_t banks = config->flags.bank_count + starts_bank(option);
    fewcast_status status =
        fewcast_option_parse(option, value, of_bank ? (void *)&config->bank : config, err);
    if (status == FEWCAST_OK)
        status = fewcast_settings_add(&config->flags, option, value, of_bank ? banks : 0, 0, err);
    if (status == FEWCAST_OK) config->flags.bank_count = banks;
    return status;
}

typedef struct {
    fewcast_config *config;
    const fewcast_settings *flags;
    const char *job_file;
    fewcast_error *err;
} applying;

/* Applies the settings of one bank (from 1), of every bank (0), or with no `spec` of the job. */
static fewcast_status apply(const applying *to, const fewcast_settings *settings, size_t bank,
                            fewcast_bank_spec *spec) {
    for (size_t i = 0; i < settings->count; i++) {
        const fewcast_setting *setting = &settings->items[i];
        /* A caller sets options before naming a command, and commands may read a name differently.
         */
        const fewcast_option *option =
            starts_bank(setting->option)
                ? setting->option
                : fewcast_option_find(setting->option->name, to->config->command);
        if (!option || setting->bank != bank ||
            (option->group == FEWCAST_GROUP_BANK) != (spec != NULL))
            continue;
        /* A flag that adds to a list replaces the job file's list. */
        if (setting->line && option->type == FEWCAST_VALUE_STRINGS &&
            fewcast_settings_find(to->flags, option->name, 0))
            continue;
        fewcast_status status =
            fewcast_option_parse(option, setting->value, spec ? (void *)spec : to->config, to->err);
        if (status != FEWCAST_OK && setting->line)
            fewcast_error_prefix(to->err, "%s, line %zu: %s", to->job_file, setting->line,
                                 option->name);
        else if (status != FEWCAST_OK)
            fewcast_error_prefix(to->err, "%s", option->name);
        if (status != FEWCAST_OK) return status;
    }
    return FEWCAST_OK;
}

/* Banks given as flags replace the job file's. Later settings win. */
static fewcast_status build_bank(const applying *to, const fewcast_settings *keys, size_t index) {
    fewcast_bank_spec *spec = &to->config->job.banks[index];
    bool from_flags = to->flags->bank_count > 0;
    fewcast_status status = apply(to, keys, 0, spec);
    if (status == FEWCAST_OK && !from_flags) status = apply(to, keys, index + 1, spec);
    if (status == FEWCAST_OK) status = apply(to, to->flags, 0, spec);
    if (status == FEWCAST_OK && from_flags) status = apply(to, to->flags, index + 1, spec);
    if (status == FEWCAST_OK && !spec->path)
        return fewcast_fail(to->err, FEWCAST_BAD_INPUT, "%s: [bank %s] needs a line 'bank = FILE'",
                            to->job_file, spec->name ? spec->name : "");
    return status;
}

fewcast_status fewcast_config_apply(fewcast_config *config, const fewcast_settings *flags,
                                    const fewcast_settings *keys, const char *job_file,
                                    fewcast_error *err) {
    applying to = {config, flags, job_file, err};
    fewcast_job *job = &config->job;
    size_t banks = flags->bank_count ? flags->bank_count : keys->bank_count;
    job->banks = fewcast_alloc(banks, sizeof *job->banks);
    if (!job->banks) return fewcast_out_of_memory(err);
    job->bank_count = banks;
    fewcast_status status = apply(&to, keys, 0, NULL);
    if (status == FEWCAST_OK) status = apply(&to, flags, 0, NULL);
    for (size_t b = 0; b < banks && status == FEWCAST_OK; b++)
        status = build_bank(&to, keys, b);
    if (status == FEWCAST_OK) status = fewcast_name_banks(job->banks, banks, err);
    if (status != FEWCAST_OK || !job->catalogue) return status;
    job->sampler = FEWCAST_SAMPLER_CATALOGUE;
    if (fewcast_settings_find(flags, "sampler", 0) || fewcast_settings_find(keys, "sampler", 0))
        return fewcast_fail(err, FEWCAST_BAD_INPUT,
                            "--catalogue lists the episodes, so --sampler cannot draw them");
    return FEWCAST_OK;
}
