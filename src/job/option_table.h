/* The one table of options. Flags, job keys, help, completion, the recorded job, a job's identity,
 * fewcast_config_set and Python's keywords all come from it. */
#ifndef FEWCAST_JOB_OPTION_TABLE_H
#define FEWCAST_JOB_OPTION_TABLE_H

#include "job/config.h"
#include "job/values.h"

enum {
    FEWCAST_FOR_PREDICT = 1U << 0U,
    FEWCAST_FOR_SWEEP = 1U << 1U,
    FEWCAST_FOR_CALIBRATE = 1U << 2U,
    FEWCAST_FOR_REPORT = 1U << 3U,
    FEWCAST_FOR_STUDY = 1U << 4U,
    FEWCAST_FOR_CATALOGUE = 1U << 5U,
    FEWCAST_FOR_MERGE = 1U << 6U,
    FEWCAST_FOR_INSPECT = 1U << 7U,
    FEWCAST_FOR_CONVERT = 1U << 8U,
    FEWCAST_FOR_SYNTH = 1U << 9U,
    FEWCAST_FOR_CLASSIFY = 1U << 10U,
    FEWCAST_FOR_RUNS = FEWCAST_FOR_SWEEP | FEWCAST_FOR_CALIBRATE | FEWCAST_FOR_STUDY,
    FEWCAST_FOR_JOBS = FEWCAST_FOR_RUNS | FEWCAST_FOR_CATALOGUE
};

/* The headings of --help. Options of the first group belong to a bank. */
typedef enum fewcast_option_group {
    FEWCAST_GROUP_BANK,
    FEWCAST_GROUP_EPISODES,
    FEWCAST_GROUP_ESTIMATES,
    FEWCAST_GROUP_SYNTH,
    FEWCAST_GROUP_OUTPUT,
    FEWCAST_GROUP_RUNNING,
    FEWCAST_GROUPS
} fewcast_option_group;

typedef struct fewcast_option {
    const char *name;
    /* What --help calls its value; NULL for a switch. "FILE" and "DIR" are paths, and lower-case
     * words parted by | are the choices. */
    const char *value;
    fewcast_option_group group;
    unsigned commands;       /* FEWCAST_FOR_ bits */
    fewcast_value_fn *parse; /* NULL for an enum in the order of the choices */
    size_t offset;           /* in fewcast_bank_spec for a bank's option, else in fewcast_config */
    fewcast_value_type type;
    const char *help;
    const char *preset; /* the default, as it would be typed; NULL for zero, and in a bank's */
    /* It changes a sweep's values, so stored work is resumed only with the same value. Work that
     * does not name it has the default, which therefore must never change. */
    bool identity;
    bool program_only; /* it is about what the program reads or prints around the library's call */
} fewcast_option;

extern const fewcast_option fewcast_options[]; /* the last row has no name */
/* The FEWCAST_FOR_ bit of the command of this name in any letter case, or 0; and the reverse. */
unsigned fewcast_command_bit(const char *name);
const char *fewcast_command_name(unsigned bit);

/* NULL unless one of `commands` has an option of this name. */
const fewcast_option *fewcast_option_find(const char *name, unsigned commands);
/* The name among those of `commands` that `word` is a misspelling or the start of, or NULL. */
const char *fewcast_option_suggest(const char *word, unsigned commands);
bool fewcast_option_is_path(const fewcast_option *option);

/* `owner` is the config, job or bank that the option's offset counts from. */
static inline void *fewcast_option_field(const fewcast_option *option, const void *owner) {
    return (char *)owner + option->offset;
}
fewcast_status fewcast_option_parse(const fewcast_option *option, const char *text, void *owner,
                                    fewcast_error *err);
/* Appends the value as it would be typed. Not for options that repeat. */
void fewcast_option_format(const fewcast_option *option, const void *owner, fewcast_text *out);
/* Appends "name = value\n", unless the option has no default and its field is empty or zero. */
void fewcast_option_write(const fewcast_option *option, const void *owner, fewcast_text *out);
/* The same for each option of the job's identity. */
void fewcast_job_identity(const fewcast_job *job, fewcast_text *out);
/* What a sweep's option of this name is when not given, or NULL. */
const char *fewcast_option_default(const char *name);

#endif
