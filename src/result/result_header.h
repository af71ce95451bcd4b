/* What a result says about the job that made it. */
#ifndef FEWCAST_RESULT_RESULT_HEADER_H
#define FEWCAST_RESULT_RESULT_HEADER_H

#include "result/journal.h"
#include "result/result_reader.h"

/* Starts as {0}. */
typedef struct fewcast_result_header {
    char *fingerprint;
    uint32_t shard, shard_count;
    uint64_t total_episodes;
    fewcast_usage usage;
} fewcast_result_header;

/* The caller frees out->fingerprint, on failure too. */
fewcast_status fewcast_result_read_header(const fewcast_result *result, fewcast_result_header *out,
                                          fewcast_error *err);

#endif
