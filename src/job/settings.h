/* From flags and job keys to a config. */
#ifndef FEWCAST_JOB_SETTINGS_H
#define FEWCAST_JOB_SETTINGS_H

#include "job/option_table.h"

/* Copies `value`. */
fewcast_status fewcast_settings_add(fewcast_settings *settings, const fewcast_option *option,
                                    const char *value, size_t bank, size_t line,
                                    fewcast_error *err);
/* The last setting of the option called `name` for exactly this `bank`, or NULL. */
const fewcast_setting *fewcast_settings_find(const fewcast_settings *settings, const char *name,
                                             size_t bank);
void fewcast_settings_clear(fewcast_settings *settings);

/* Gives `config` the command's defaults. The caller clears it, on failure too. */
fewcast_status fewcast_config_init(fewcast_config *config, unsigned command, fewcast_error *err);
void fewcast_config_clear(fewcast_config *config);
/* Reads the value and adds it to config->flags, where a bank's option binds to the last bank. */
fewcast_status fewcast_config_add(fewcast_config *config, const fewcast_option *option,
                                  const char *value, fewcast_error *err);
/* Applies a job file's keys, then the flags that config->command has, to a new config. Each of
 * config->job.banks gets a path and a name of its own. `job_file` is for messages. */
fewcast_status fewcast_config_apply(fewcast_config *config, const fewcast_settings *flags,
                                    const fewcast_settings *keys, const char *job_file,
                                    fewcast_error *err);

#endif
