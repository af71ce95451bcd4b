/* An episode: its classes, support rows and query rows. */
#ifndef FEWCAST_DATA_EPISODE_H
#define FEWCAST_DATA_EPISODE_H

#include "base/arena.h"
#include "base/random.h"
#include "data/pool.h"

/* An episode at each of its steps, one step for each number of shots. Supports are nested: at a
 * step, a class has the first shots[step * ways + c] of its support rows. Rows are the pool's. */
typedef struct fewcast_episode {
    uint64_t number;
    size_t ways, steps;
    uint32_t *classes;                 /* of the pool, ascending */
    uint32_t *shots;                   /* steps x ways */
    uint32_t *support, *support_start; /* class c: support[support_start[c] .. [c + 1] - 1] */
    uint32_t *queries, *query_start;   /* likewise; the same at every step */
    fewcast_stream stream;             /* for the estimators' draws */
    uint32_t *unlabelled; /* rows that are shown without their labels, in the order shown */
    size_t unlabelled_count;
    bool unlabelled_are_queries;
} fewcast_episode;

/* The branches of an episode's stream. Their values decide every episode, for ever. */
enum {
    FEWCAST_BRANCH_CLASSES,
    FEWCAST_BRANCH_ROWS,
    FEWCAST_BRANCH_SHAPE,
    FEWCAST_BRANCH_DRAWS,
    FEWCAST_BRANCH_QUERY_BANK,
    FEWCAST_BRANCH_UNLABELLED
};

fewcast_stream fewcast_episode_stream(uint64_t seed, size_t ways, uint64_t number);

/* Takes `classes`, `shots` and the two arrays of starts, which are zeroed. */
bool fewcast_episode_take_shape(fewcast_episode *episode, size_t ways, size_t steps,
                                fewcast_arena *arena);
/* With each class's counts in support_start[c + 1] and query_start[c + 1], turns them into starts
 * and takes `support` and `queries`. */
bool fewcast_episode_take_rows(fewcast_episode *episode, fewcast_arena *arena);

/* Sets `stream`. A replayed episode has the ways and number of the original, and so its draws. */
void fewcast_episode_seed_draws(fewcast_episode *episode, uint64_t seed);

/* One episode of one step whose support is the whole pool, without queries. */
fewcast_status fewcast_episode_of_pool(const fewcast_pool *pool, uint64_t seed,
                                       fewcast_arena *arena, fewcast_episode *out,
                                       fewcast_error *err);

#endif
