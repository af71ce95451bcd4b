/* A set of result files checked to be all the shards of one job, each once. */
#ifndef FEWCAST_RESULT_SHARDS_H
#define FEWCAST_RESULT_SHARDS_H

#include "result/reader.h"

typedef struct fewcast_shard {
    const char *path; /* borrowed */
    fewcast_result_header header;
    uint64_t first_episode, episodes;
    int variables;
} fewcast_shard;

/* `*out` has `count` shards, in the order of their episodes. Free it on failure too. */
fewcast_status fewcast_shards_read(const char *const *paths, size_t count, fewcast_shard **out,
                                   fewcast_warnings *warnings, fewcast_error *err);
void fewcast_shards_free(fewcast_shard *shards, size_t count);

#endif
