/* Nearest class mean for the few rows whose margin single precision cannot sign. It works in
 * double, from differences, so that ties are seen as ties however far the classes lie from the
 * centre. A tie goes to the first class. */
#ifndef FEWCAST_CLASSIFY_NCM_EXACT_H
#define FEWCAST_CLASSIFY_NCM_EXACT_H

#include "data/support_set.h"

typedef struct fewcast_exact_ncm {
    const fewcast_support_set *set;
    double *sums;             /* ways x dimensions: of each class's shots so far */
    uint32_t *summed;         /* how many those are */
    double *distances, *rest; /* scratch: ways, and dimensions */
} fewcast_exact_ncm;

/* The arrays are taken from `arena`. False when out of memory. */
bool fewcast_exact_ncm_init(fewcast_exact_ncm *exact, const fewcast_support_set *set,
                            fewcast_arena *arena);
/* Steps must not go back. */
void fewcast_exact_ncm_advance(fewcast_exact_ncm *exact, size_t step);

/* The class of a row of the pool. */
size_t fewcast_exact_ncm_classify(const fewcast_exact_ncm *exact, uint32_t row);

/* Whether a shot of `own` goes to it when left out: with the rest of its fold, as in `loo`, or
 * alone, as in `loo-single`. */
bool fewcast_exact_ncm_wins_fold(const fewcast_exact_ncm *exact, size_t own, size_t fold);
bool fewcast_exact_ncm_wins_alone(const fewcast_exact_ncm *exact, size_t own, size_t shot);

#endif
