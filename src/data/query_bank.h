/* A pool whose queries come from a second file. */
#ifndef FEWCAST_DATA_QUERY_BANK_H
#define FEWCAST_DATA_QUERY_BANK_H

#include "data/pool.h"

/* Appends to each class of `pool` the rows of the class of that name in `queries`, which was made
 * beside it. Warns of the classes that only one has; of those of `queries` only if `wants_all`. */
fewcast_status fewcast_pool_add_queries(fewcast_pool *pool, const fewcast_pool *queries,
                                        bool wants_all, fewcast_warnings *warnings,
                                        fewcast_error *err);

#endif
