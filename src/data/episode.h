/* Episodes, computed from their number or looked up in a catalogue. */
#ifndef FEWCAST_DATA_EPISODE_H
#define FEWCAST_DATA_EPISODE_H

#include "base/arena.h"
#include "base/numbers.h"
#include "base/random.h"
#include "data/catalogue.h"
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
} fewcast_episode;

typedef enum fewcast_sampler_kind {
    FEWCAST_SAMPLER_UNIFORM,
    FEWCAST_SAMPLER_UNEVEN,       /* 1 to 2k - 1 shots a class, k on average in every episode */
    FEWCAST_SAMPLER_META_DATASET, /* its own ways, shots and queries; one step */
    FEWCAST_SAMPLER_DISJOINT,     /* no row serves in two episodes */
    FEWCAST_SAMPLER_CATALOGUE     /* one step */
} fewcast_sampler_kind;

const char *fewcast_sampler_name(fewcast_sampler_kind kind);
fewcast_status fewcast_sampler_parse(const char *name, fewcast_sampler_kind *kind,
                                     fewcast_error *err);

/* What decides the episodes. The sampler borrows `shots` and `catalogue`. */
typedef struct fewcast_sampling {
    fewcast_sampler_kind kind;
    uint64_t seed;
    fewcast_list shots;
    uint32_t reserve;     /* rows of each class kept from the queries */
    uint32_t queries;     /* a class; 0 is all */
    uint32_t min_queries; /* classes with fewer rows past the reserve are left out */
    const fewcast_catalogue *catalogue;
} fewcast_sampling;

typedef struct fewcast_sampler {
    const fewcast_pool *pool;
    fewcast_sampling sampling;
    fewcast_list eligible; /* the classes that episodes draw from */
    /* A catalogue's: the pool's row for each row of the file, UINT32_MAX where there is none. */
    uint32_t *pool_rows;
    size_t file_rows;
    /* Where the sampler sets the shape: what all episodes have, or 0 when they differ. */
    uint32_t common_ways, common_shots;
    uint32_t fewest_ways, most_ways, most_support;
    double fewest_shots, most_shots; /* bounds on an episode's harmonic mean */
} fewcast_sampler;

/* Checks the sampling against the pool, each episode of a catalogue too. */
fewcast_status fewcast_sampler_init(fewcast_sampler *sampler, const fewcast_pool *pool,
                                    const fewcast_sampling *sampling, fewcast_warnings *warnings,
                                    fewcast_error *err);
void fewcast_sampler_clear(fewcast_sampler *sampler);
/* How many episodes there are at `ways`: UINT64_MAX without limit. Fails when there is none. */
fewcast_status fewcast_sampler_capacity(const fewcast_sampler *sampler, size_t ways,
                                        uint64_t *episodes, fewcast_error *err);
/* The episode's arrays are taken from `arena`. `ways` is ignored where the sampler sets it. */
fewcast_status fewcast_sampler_draw(const fewcast_sampler *sampler, size_t ways, uint64_t number,
                                    fewcast_arena *arena, fewcast_episode *out, fewcast_error *err);

/* One episode of one step whose support is the whole pool, without queries. */
fewcast_status fewcast_episode_of_pool(const fewcast_pool *pool, uint64_t seed,
                                       fewcast_arena *arena, fewcast_episode *out,
                                       fewcast_error *err);

#endif
