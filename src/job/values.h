/* The values of options, as users type them. */
#ifndef FEWCAST_JOB_VALUES_H
#define FEWCAST_JOB_VALUES_H

#include <stdbool.h>

#include "base/error.h"

typedef struct fewcast_strings {
    char **items;
    size_t count;
} fewcast_strings;

/* Reads `text` into `field`, whose type is given beside each function. */
typedef fewcast_status fewcast_value_fn(const char *text, void *field, fewcast_error *err);

fewcast_value_fn fewcast_value_switch;     /* bool */
fewcast_value_fn fewcast_value_text;       /* char * */
fewcast_value_fn fewcast_value_preprocess; /* char * */
fewcast_value_fn fewcast_value_strings;    /* fewcast_strings, which gains one */
fewcast_value_fn fewcast_value_join;       /* fewcast_bank_spec, which gains a join */
fewcast_value_fn fewcast_value_count64;    /* uint64_t */
fewcast_value_fn fewcast_value_positive64; /* uint64_t */
fewcast_value_fn fewcast_value_positive32; /* uint32_t */
fewcast_value_fn fewcast_value_queries;    /* uint32_t; "all" is 0 */
fewcast_value_fn fewcast_value_bytes;      /* uint64_t */
fewcast_value_fn fewcast_value_real;       /* double, at least 0 */
fewcast_value_fn fewcast_value_share;      /* double, above 0 and at most 1 */
fewcast_value_fn fewcast_value_duration;   /* double: seconds */
fewcast_value_fn fewcast_value_list;       /* fewcast_list */
fewcast_value_fn fewcast_value_shard;      /* fewcast_job */
fewcast_value_fn fewcast_value_sampler;    /* fewcast_sampler_kind */
fewcast_value_fn fewcast_value_estimators; /* fewcast_estimators */
fewcast_value_fn fewcast_value_mds;        /* fewcast_mds */
fewcast_value_fn fewcast_value_solver;     /* fewcast_solver */

#endif
