/* Flags and job keys. A new one is a field here and a row in option_table.c. */
#ifndef FEWCAST_CLI_OPTIONS_H
#define FEWCAST_CLI_OPTIONS_H

#include "data/synth.h"
#include "job/job.h"
#include "job/values.h"

#define FEWCAST_SWEEP_ESTIMATORS "fewcast,paper,projected-isotropic,loo"

/* Strings are owned, and NULL when not given. */
typedef struct fewcast_options {
    /* A command that takes banks has at least one, each with a path and a name of its own. The
     * estimators are empty unless given, but for `sweep`, which gets its defaults. */
    fewcast_job job;
    char **operands;
    size_t operand_count;

    char *output; /* where it is required, NULL only in a dry run */
    bool force, quiet, json, dry_run;
    double time_limit; /* seconds; 0 is none */

    char *html, *csv, *figures;
    fewcast_strings only; /* the banks that a report shows */

    double target; /* 0 is none */
    char *priors;
    fewcast_strings tests, test_labels;

    fewcast_synth synth;

    uint64_t given[2]; /* a bit for each row of the table */
} fewcast_options;

/* Whether the user gave this flag or job key; `name` has no dashes in front. */
bool fewcast_option_given(const fewcast_options *options, const char *name);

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
    FEWCAST_FOR_SYNTH = 1U << 9U
};

#endif
