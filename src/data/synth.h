/* Banks of Gaussian classes, for which the estimators' model is known to hold. */
#ifndef FEWCAST_DATA_SYNTH_H
#define FEWCAST_DATA_SYNTH_H

#include "data/bank.h"

/* A standard deviation of 1 is the root mean square over the dimensions, in a median class. */
typedef struct fewcast_synth {
    uint32_t classes, rows, dimensions; /* rows of each class */
    double separation;                  /* the root mean square distance between class means */
    double spread;                      /* of the logarithms of the classes' standard deviations */
    double decay; /* dimension j, from 1, has a variance in step with j^-decay */
} fewcast_synth;

/* Classes are named by their number. The caller frees `*out` with fewcast_bank_free. */
fewcast_status fewcast_synth_bank(const fewcast_synth *synth, uint64_t seed, fewcast_bank **out,
                                  fewcast_error *err);

#endif
