/* The one table of flags and job keys. Parsing, --help, the man page and completion all read it. */
#ifndef FEWCAST_JOB_OPTION_TABLE_H
#define FEWCAST_JOB_OPTION_TABLE_H

#include "job/values.h"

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
    unsigned commands; /* FEWCAST_FOR_ bits */
    fewcast_value_fn *parse;
    size_t offset; /* in fewcast_bank_spec for a bank's option, else in fewcast_options */
    const char *help;
} fewcast_option;

const fewcast_option *fewcast_option_table(size_t *count);
const char *fewcast_option_group_title(fewcast_option_group group);

/* NULL unless one of `commands` has an option of this name. */
const fewcast_option *fewcast_option_find(const char *name, unsigned commands);
/* The name among those of `commands` that `word` is a slip for, or NULL. */
const char *fewcast_option_suggest(const char *word, unsigned commands);
bool fewcast_option_is_path(const fewcast_option *option);
/* Whether each use adds a value, where others replace it. */
bool fewcast_option_repeats(const fewcast_option *option);

#endif
