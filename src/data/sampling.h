/* How episodes are chosen from a pool. */
#ifndef FEWCAST_DATA_SAMPLING_H
#define FEWCAST_DATA_SAMPLING_H

#include "base/numbers.h"
#include "data/catalogue.h"
#include "data/pool.h"

typedef enum fewcast_sampler_kind {
    FEWCAST_SAMPLER_UNIFORM,
    FEWCAST_SAMPLER_UNEVEN,       /* 1 to 2k - 1 shots a class, k on average in every episode */
    FEWCAST_SAMPLER_META_DATASET, /* its own ways, shots and queries; one step */
    FEWCAST_SAMPLER_DISJOINT,     /* no row serves in two episodes */
    FEWCAST_SAMPLER_CATALOGUE     /* one step */
} fewcast_sampler_kind;

/* What decides the episodes. The sampler borrows `shots` and `catalogue`. */
typedef struct fewcast_sampling {
    fewcast_sampler_kind kind;
    uint64_t seed;
    fewcast_list shots;
    uint32_t reserve;     /* rows of each class kept from the queries */
    uint32_t queries;     /* a class; 0 is all */
    uint32_t min_queries; /* classes with fewer rows past the reserve are left out */
    const fewcast_catalogue *catalogue;
    uint32_t unlabelled; /* queries to show without their labels, unless a catalogue lists some */
    double unlabelled_skew; /* of the Dirichlet law of their class shares; 0 is equal shares */
} fewcast_sampling;

typedef struct fewcast_sampler {
    const fewcast_pool *pool;
    fewcast_sampling sampling;
    fewcast_list eligible; /* the classes that episodes draw from */
    /* A catalogue's: the pool's row for each row of the bank's file, then for each of the file of
     * queries; UINT32_MAX where there is none. */
    uint32_t *pool_rows;
    size_t file_rows, query_file_rows;
    size_t most_listed_unlabelled;
    /* Where the sampler sets the shape: what all episodes have, or 0 when they differ. */
    uint32_t common_ways, common_shots;
    uint32_t fewest_ways, most_ways, most_support;
    double fewest_shots, most_shots; /* bounds on an episode's harmonic mean */
} fewcast_sampler;

#endif
