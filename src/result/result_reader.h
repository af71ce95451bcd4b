/* Reads a result file a run of episodes at a time, so that memory does not grow with the file. */
#ifndef FEWCAST_RESULT_RESULT_READER_H
#define FEWCAST_RESULT_RESULT_READER_H

#include "base/numbers.h"

/* The coordinates of an open result. Read-only. */
typedef struct fewcast_result {
    char *path; /* as given, for messages */
    int file;   /* the NetCDF id, for what the calls below do not cover */
    char **banks, **estimators;
    size_t bank_count, estimator_count; /* a study may have no estimator */
    fewcast_list ways, shots;           /* {0} where episodes differ in shape */
    uint64_t first_episode, episodes;   /* a shard's range, which may be empty */
    char *study;                        /* NULL in a plain sweep */
    bool disjoint;                      /* episodes share no rows: intervals use Student's t */
} fewcast_result;

/* Indices into the coordinates. A variable ignores those that it does not run over. */
typedef struct fewcast_result_index {
    size_t bank, ways, shots, estimator;
} fewcast_result_index;

/* Refuses, with the reason, anything but a result whose format this version knows. */
fewcast_status fewcast_result_open(const char *path, fewcast_result **out, fewcast_error *err);
/* Accepts NULL. */
void fewcast_result_close(fewcast_result *result);

bool fewcast_result_has(const fewcast_result *result, const char *variable);

/* A global attribute as text, which the caller frees; several values are parted by ", ".
 * `*out` is NULL when there is no such attribute. */
fewcast_status fewcast_result_attribute(const fewcast_result *result, const char *name, char **out,
                                        fewcast_error *err);

/* Writes the values of `count` episodes, from the file's `first` (counted from 0 in a shard too).
 * For a variable without an episode dimension, such as `mape`, give first 0 and count 1. */
fewcast_status fewcast_result_read(const fewcast_result *result, const char *variable,
                                   fewcast_result_index cell, uint64_t first, size_t count,
                                   double *out, fewcast_error *err);

#endif
