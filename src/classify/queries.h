/* Rows to score, a tile at a time, with the work on them that steps and classifiers share. Tiles
 * start at multiples of FEWCAST_QUERY_TILE, so that no bit depends on which of them are scored. */
#ifndef FEWCAST_CLASSIFY_QUERIES_H
#define FEWCAST_CLASSIFY_QUERIES_H

#include "classify/training.h"

enum { FEWCAST_QUERY_TILE = 128 };

typedef struct fewcast_queries {
    fewcast_row_list all, tile;
    size_t first; /* of the tile */

    const fewcast_support_set *set;
    const fewcast_count_request *request; /* NULL unless the rows are an episode's queries */
    /* NULL, or the products that are kept: tiles x the set's rows x FEWCAST_QUERY_TILE. */
    float *products;
    uint32_t *known; /* tiles x ways: how many of a class's shots have theirs */
    double *lengths; /* tiles x 2 x FEWCAST_QUERY_TILE; NaN until computed */
} fewcast_queries;

/* For one fit. The arrays are taken from `arena`, here and below. False when out of memory. */
bool fewcast_queries_init(fewcast_queries *queries, const fewcast_support_set *set,
                          const fewcast_row_list *rows, fewcast_arena *arena);
/* The queries of the request's episode, for so many fits. */
bool fewcast_queries_of_episode(fewcast_queries *queries, const fewcast_support_set *set,
                                const fewcast_count_request *request, size_t fits,
                                fewcast_arena *arena);

static inline void fewcast_queries_seek(fewcast_queries *queries, size_t first) {
    queries->first = first;
    queries->tile = fewcast_some_rows(&queries->all, first, FEWCAST_QUERY_TILE);
}

/* A row for each shot: its products with the tile, in single precision, and zeros up to a multiple
 * of FEWCAST_CELLS. It lies in the training's arena. NULL when out of memory. */
const float *const *fewcast_queries_products(fewcast_queries *queries,
                                             const fewcast_training *training);

/* The tile's squared lengths in the pool's scale: about its centre, and about the features' own
 * origin. */
typedef struct fewcast_query_norms {
    const double *centred, *uncentred;
} fewcast_query_norms;

/* False when out of memory. */
bool fewcast_queries_norms(fewcast_queries *queries, fewcast_arena *arena,
                           fewcast_query_norms *out);

/* To have the products of an episode's shots with each other and with its queries. */
double fewcast_query_products_seconds(const fewcast_shape *shape, bool from_gram);

#endif
