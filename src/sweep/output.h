/* Turns a complete checkpoint into the result file of docs/results.md, in bounded memory. */
#ifndef FEWCAST_SWEEP_OUTPUT_H
#define FEWCAST_SWEEP_OUTPUT_H

#include "sweep/checkpoint.h"

/* What a result records beyond its plan. */
typedef struct fewcast_provenance {
    const char *job; /* as a job file */
    char *identity;
    const char *const *preprocess; /* one a bank */
    uint64_t gathered_blocks;      /* from other ranks, in this run */
    double gather_seconds;
} fewcast_provenance;

fewcast_status fewcast_result_write(const fewcast_checkpoint *checkpoint,
                                    const fewcast_provenance *provenance, fewcast_error *err);

/* About what the result takes on disk, and the most that the whole journal does. */
double fewcast_result_bytes(const fewcast_plan *plan);
double fewcast_journal_bytes(const fewcast_plan *plan);

#endif
