/* A label, and the probability that it is right, for each of a user's unlabelled rows. */
#ifndef FEWCAST_PREDICT_CLASSIFICATION_H
#define FEWCAST_PREDICT_CLASSIFICATION_H

#include "predict/user_data.h"

/* The arrays live in the inputs' arena, and start with the listed unlabelled rows. */
struct fewcast_classification {
    fewcast_user_data inputs;
    uint32_t *labels;
    double *probabilities;
};

/* Fills a classification that has its inputs. */
fewcast_status fewcast_classification_compute(fewcast_classification *classification,
                                              const fewcast_config *config, fewcast_error *err);

#endif
