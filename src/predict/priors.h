/* How common each class is, as the user types it. */
#ifndef FEWCAST_PREDICT_PRIORS_H
#define FEWCAST_PREDICT_PRIORS_H

#include "data/pool.h"

/* Reads "cat=3,dog=1", a number for each class, or "shots", into shares that sum to 1. */
fewcast_status fewcast_parse_priors(const char *text, const fewcast_pool *pool, double *shares,
                                    fewcast_error *err);

#endif
