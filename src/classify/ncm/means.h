/* The nearest-class-mean classifier, in double precision. */
#ifndef FEWCAST_CLASSIFY_NCM_MEANS_H
#define FEWCAST_CLASSIFY_NCM_MEANS_H

#include "data/episode.h"

typedef struct fewcast_ncm {
    size_t ways, dimensions;
    double *origin; /* the mean of the means */
    double *means;  /* ways x dimensions, less `origin` */
    double *levels; /* |mean|^2 / 2 */
} fewcast_ncm;

/* The arrays are taken from `arena`. */
fewcast_status fewcast_ncm_fit(const fewcast_pool *pool, const fewcast_episode *episode,
                               size_t step, fewcast_arena *arena, fewcast_ncm *out,
                               fewcast_error *err);

/* The class, from 0 to ways - 1, of each listed row of `pool`. A tie goes to the first. */
fewcast_status fewcast_ncm_classify(const fewcast_ncm *ncm, const fewcast_pool *pool,
                                    const uint32_t *rows, size_t count, uint32_t *decisions,
                                    fewcast_arena *arena, fewcast_error *err);

#endif
