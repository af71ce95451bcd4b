/* What a command line or a job file says, in its order, before any value is read. */
#ifndef FEWCAST_CLI_SETTINGS_H
#define FEWCAST_CLI_SETTINGS_H

#include "cli/command.h"
#include "job/option_table.h"

typedef struct fewcast_setting {
    const fewcast_option *option;
    char *value;
    size_t bank; /* from 1; 0 for every bank, and for options that are no bank's */
    size_t line; /* in the job file; 0 for a flag */
} fewcast_setting;

/* Starts as {0}. */
typedef struct fewcast_settings {
    fewcast_setting *items;
    size_t count;
    size_t bank_count;
} fewcast_settings;

/* Copies `value`. */
fewcast_status fewcast_settings_add(fewcast_settings *settings, const fewcast_option *option,
                                    const char *value, size_t bank, size_t line,
                                    fewcast_error *err);
/* The last setting of `option` for exactly this `bank`, or NULL. */
const fewcast_setting *fewcast_settings_find(const fewcast_settings *settings,
                                             const fewcast_option *option, size_t bank);
void fewcast_settings_clear(fewcast_settings *settings);

/* Reads the words after the command's name. Those that are no flags and no banks go to `operands`.
 */
fewcast_status fewcast_read_flags(const fewcast_command *command, int count, char *const *words,
                                  fewcast_settings *settings, fewcast_strings *operands,
                                  fewcast_error *err);
/* Paths come back relative to the working directory. */
fewcast_status fewcast_read_job_file(const fewcast_command *command, const char *path,
                                     fewcast_settings *settings, fewcast_error *err);

/* Reads the flags and the job file that they name. Clear `options` afterwards, on failure too. */
fewcast_status fewcast_options_parse(const fewcast_command *command, int count, char *const *words,
                                     fewcast_options *options, fewcast_error *err);
void fewcast_options_clear(fewcast_options *options);

#endif
