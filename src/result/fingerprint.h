/* A fingerprint: "name = value" lines of everything that decides a task's values. The number of
 * episodes and the shard decide only which tasks are run, and paths decide nothing. */
#ifndef FEWCAST_RESULT_FINGERPRINT_H
#define FEWCAST_RESULT_FINGERPRINT_H

#include "sweep/plan.h"

/* `preprocess` names each bank's steps. The caller checks out->failed. */
void fewcast_fingerprint(const fewcast_plan *plan, const char *const *preprocess,
                         fewcast_text *out);

/* Appends what a run must share with an output to resume it: the fingerprint and the shard. A
 * shard's range moves with the number of episodes, so a shard has that too. */
void fewcast_fingerprint_of_output(const char *fingerprint, uint32_t shard, uint32_t shard_count,
                                   uint64_t total_episodes, fewcast_text *out);

/* Bad input, with the first difference, when `theirs` in the file at `path` is another job's.
 * Another processor, BLAS or version only earns a warning. */
fewcast_status fewcast_fingerprint_compare(const char *path, const char *theirs, const char *ours,
                                           fewcast_warnings *warnings, fewcast_error *err);

const char *fewcast_mds_name(fewcast_mds mds);
const char *fewcast_solver_name(fewcast_solver solver);

#endif
