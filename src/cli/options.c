/* Turns the settings of the flags and the job file into a command's options. */
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "cli/settings.h"
#include "io/atomic_file.h"
#include "job/bank_names.h"

typedef struct {
    fewcast_settings flags, keys;
    const char *job_file; /* may be NULL */
} sources;

static fewcast_status usage_error(const fewcast_command *command, const char *problem,
                                  fewcast_error *err) {
    return fewcast_fail(err, FEWCAST_BAD_INPUT, "%s %s\nusage: fewcast %s %s", command->name,
                        problem, command->name, command->usage);
}

static fewcast_status check_operands(const fewcast_command *command, const fewcast_options *options,
                                     const char **job_file, fewcast_error *err) {
    fewcast_operands kind = command->operands;
    size_t fewest = kind == FEWCAST_OPERANDS_WORD_AND_JOB || kind == FEWCAST_OPERANDS_FILE ||
                    kind == FEWCAST_OPERANDS_FILES;
    bool takes_job = kind == FEWCAST_OPERANDS_JOB || kind == FEWCAST_OPERANDS_WORD_AND_JOB;
    size_t most = kind == FEWCAST_OPERANDS_FILES ? SIZE_MAX : fewest + takes_job;
    if (options->operand_count < fewest)
        return usage_error(command, takes_job ? "needs a name" : "needs a file", err);
    if (options->operand_count > most)
        return fewcast_fail(err, FEWCAST_BAD_INPUT,
                            "unexpected argument '%s'\nusage: fewcast %s %s",
                            options->operands[most], command->name, command->usage);
    if (takes_job && options->operand_count == most) *job_file = options->operands[most - 1];
    return FEWCAST_OK;
}

static fewcast_status apply(const fewcast_setting *setting, const sources *from, void *target,
                            fewcast_options *options, fewcast_error *err) {
    const fewcast_option *option = setting->option;
    size_t count = 0;
    size_t row = (size_t)(option - fewcast_option_table(&count));
    options->given[row / 64] |= UINT64_C(1) << (row % 64);
    fewcast_status status = option->parse(setting->value, (char *)target + option->offset, err);
    if (status != FEWCAST_OK && setting->line)
        fewcast_error_prefix(err, "%s, line %zu: %s", from->job_file, setting->line, option->name);
    else if (status != FEWCAST_OK)
        fewcast_error_prefix(err, "--%s", option->name);
    return status;
}

/* Applies the settings of one bank (from 1), of every bank (0), or with no `spec` of the job. */
static fewcast_status apply_all(const fewcast_settings *settings, const sources *from, size_t bank,
                                fewcast_bank_spec *spec, fewcast_options *options,
                                fewcast_error *err) {
    fewcast_status status = FEWCAST_OK;
    for (size_t i = 0; i < settings->count && status == FEWCAST_OK; i++) {
        const fewcast_setting *setting = &settings->items[i];
        const fewcast_option *option = setting->option;
        if (setting->bank != bank || (option->group == FEWCAST_GROUP_BANK) != (spec != NULL))
            continue;
        /* A flag that adds to a list replaces the job file's list. */
        bool outvoted = setting->line && fewcast_option_repeats(option) &&
                        fewcast_settings_find(&from->flags, option, 0);
        if (!outvoted)
            status = apply(setting, from, spec ? (void *)spec : (void *)options, options, err);
    }
    return status;
}

/* Banks given as flags replace the job file's. Later settings win. */
static fewcast_status build_bank(const sources *from, size_t index, fewcast_options *options,
                                 fewcast_error *err) {
    fewcast_bank_spec *spec = &options->job.banks[index];
    bool from_flags = from->flags.bank_count > 0;
    fewcast_status status = apply_all(&from->keys, from, 0, spec, options, err);
    if (status == FEWCAST_OK && !from_flags)
        status = apply_all(&from->keys, from, index + 1, spec, options, err);
    if (status == FEWCAST_OK) status = apply_all(&from->flags, from, 0, spec, options, err);
    if (status == FEWCAST_OK && from_flags)
        status = apply_all(&from->flags, from, index + 1, spec, options, err);
    if (status == FEWCAST_OK && !spec->path)
        return fewcast_fail(err, FEWCAST_BAD_INPUT, "%s: [bank %s] needs a line 'bank = FILE'",
                            from->job_file, spec->name ? spec->name : "");
    return status;
}

static fewcast_status build_banks(const fewcast_command *command, const sources *from,
                                  fewcast_options *options, fewcast_error *err) {
    size_t count = from->flags.bank_count ? from->flags.bank_count : from->keys.bank_count;
    if (count == 0 && fewcast_option_find("bank", command->bit))
        return usage_error(command, "needs features: give --bank FILE, or a job file with a bank",
                           err);
    if (count == 0) return usage_error(command, "needs a file of labelled features", err);
    if (count > 1 && command->operands == FEWCAST_OPERANDS_BANK)
        return usage_error(command, "takes one file", err);

    options->job.banks = fewcast_alloc(count, sizeof *options->job.banks);
    if (!options->job.banks) return fewcast_out_of_memory(err);
    options->job.bank_count = count;
    fewcast_status status = FEWCAST_OK;
    for (size_t b = 0; b < count && status == FEWCAST_OK; b++)
        status = build_bank(from, b, options, err);
    return status == FEWCAST_OK ? fewcast_name_banks(options->job.banks, count, err) : status;
}

static bool is_among(const char *path, char *const *paths, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (fewcast_same_file(path, paths[i])) return true;
    return false;
}

static bool is_input(const char *path, const fewcast_options *options) {
    for (size_t b = 0; b < options->job.bank_count; b++) {
        const fewcast_bank_spec *spec = &options->job.banks[b];
        char *files[] = {spec->path, spec->labels, spec->base, spec->calibration};
        if (is_among(path, files, sizeof files / sizeof *files) ||
            is_among(path, spec->joins, spec->join_count))
            return true;
    }
    return fewcast_same_file(path, options->job.catalogue) ||
           is_among(path, options->operands, options->operand_count) ||
           is_among(path, options->tests.items, options->tests.count) ||
           is_among(path, options->test_labels.items, options->test_labels.count);
}

/* Not even --force lets an output replace an input. */
static fewcast_status protect_inputs(const fewcast_options *options, fewcast_error *err) {
    const char *outputs[] = {options->output, options->html, options->csv};
    for (size_t i = 0; i < sizeof outputs / sizeof *outputs; i++)
        if (is_input(outputs[i], options))
            return fewcast_fail(err, FEWCAST_BAD_INPUT, "the output %s is one of the inputs",
                                outputs[i]);
    return FEWCAST_OK;
}

static fewcast_status finish(const fewcast_command *command, fewcast_options *options,
                             fewcast_error *err) {
    fewcast_job *job = &options->job;
    if (!options->output && command->bit != FEWCAST_FOR_CATALOGUE &&
        fewcast_option_find("output", command->bit) && !options->dry_run)
        return usage_error(command, "needs --output FILE", err);
    if (job->catalogue && fewcast_option_given(options, "sampler") &&
        job->sampler != FEWCAST_SAMPLER_CATALOGUE)
        return fewcast_fail(err, FEWCAST_BAD_INPUT,
                            "--catalogue lists the episodes, so --sampler cannot draw them");
    if (job->catalogue) job->sampler = FEWCAST_SAMPLER_CATALOGUE;
    if (command->bit == FEWCAST_FOR_SWEEP && job->estimators.count == 0)
        return fewcast_estimators_parse(FEWCAST_SWEEP_ESTIMATORS, &job->estimators, err);
    return FEWCAST_OK;
}

fewcast_status fewcast_options_parse(const fewcast_command *command, int count, char *const *words,
                                     fewcast_options *options, fewcast_error *err) {
    *options = (fewcast_options){
        .job = fewcast_job_defaults(),
        .synth = {.classes = 20, .rows = 600, .dimensions = 512, .separation = 4}};
    sources from = {0};
    fewcast_strings operands = {0};
    fewcast_status status = fewcast_read_flags(command, count, words, &from.flags, &operands, err);
    options->operands = operands.items;
    options->operand_count = operands.count;
    if (status == FEWCAST_OK) status = check_operands(command, options, &from.job_file, err);
    if (status == FEWCAST_OK && from.job_file)
        status = fewcast_read_job_file(command, from.job_file, &from.keys, err);
    if (status == FEWCAST_OK) status = apply_all(&from.keys, &from, 0, NULL, options, err);
    if (status == FEWCAST_OK) status = apply_all(&from.flags, &from, 0, NULL, options, err);
    if (status == FEWCAST_OK && fewcast_option_find("labels", command->bit))
        status = build_banks(command, &from, options, err);
    if (status == FEWCAST_OK) status = protect_inputs(options, err);
    if (status == FEWCAST_OK) status = finish(command, options, err);
    fewcast_settings_clear(&from.flags);
    fewcast_settings_clear(&from.keys);
    return status;
}

void fewcast_options_clear(fewcast_options *options) {
    fewcast_job_clear(&options->job);
    fewcast_free_strings(options->operands, options->operand_count);
    fewcast_free_strings(options->tests.items, options->tests.count);
    fewcast_free_strings(options->test_labels.items, options->test_labels.count);
    fewcast_free_strings(options->only.items, options->only.count);
    free(options->output);
    free(options->html);
    free(options->csv);
    free(options->figures);
    free(options->priors);
    *options = (fewcast_options){0};
}
