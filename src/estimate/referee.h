/* Takes NCM's verdicts again where single precision leaves them in doubt. It works in double, from
 * differences, so that ties are seen as ties however far the classes lie from the centre. A tie
 * goes to the first class. */
#ifndef FEWCAST_ESTIMATE_REFEREE_H
#define FEWCAST_ESTIMATE_REFEREE_H

#include "data/episode.h"

typedef struct fewcast_referee {
    const fewcast_pool *pool;
    const fewcast_episode *episode;
    double *sums;             /* ways x dimensions: of each class's shots so far */
    uint32_t *summed;         /* how many those are */
    double *distances, *rest; /* scratch: ways, and dimensions */
} fewcast_referee;

/* The arrays are taken from `arena`. False when out of memory. */
bool fewcast_referee_init(fewcast_referee *referee, const fewcast_pool *pool,
                          const fewcast_episode *episode, fewcast_arena *arena);
/* Steps must not go back. */
void fewcast_referee_advance(fewcast_referee *referee, size_t step);

/* The class of a row of the pool. */
size_t fewcast_referee_classify(const fewcast_referee *referee, uint32_t row);

/* Whether a shot of `own` goes to it when left out: with the rest of its fold, as in `loo`, or
 * alone, as in `loo-single`. */
bool fewcast_referee_wins_fold(const fewcast_referee *referee, size_t own, size_t fold);
bool fewcast_referee_wins_alone(const fewcast_referee *referee, size_t own, size_t shot);

#endif
