/* The class means of a support set, in double precision. */
#ifndef FEWCAST_CLASSIFY_NCM_MEANS_H
#define FEWCAST_CLASSIFY_NCM_MEANS_H

#include "data/support_set.h"

typedef struct fewcast_ncm {
    size_t ways, dimensions;
    double *origin; /* the mean of the means */
    double *means;  /* ways x dimensions, less `origin` */
    double *levels; /* |mean|^2 / 2 */
} fewcast_ncm;

/* The arrays are taken from `arena`. */
fewcast_status fewcast_ncm_fit(const fewcast_support_set *set, size_t step, fewcast_arena *arena,
                               fewcast_ncm *out, fewcast_error *err);

#endif
