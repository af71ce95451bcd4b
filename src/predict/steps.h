/* Tells a caller how far one user's task is, and lets it stop the work. */
#ifndef FEWCAST_PREDICT_STEPS_H
#define FEWCAST_PREDICT_STEPS_H

#include "job/config.h"

typedef struct fewcast_steps {
    const fewcast_config *config;
    uint64_t count, done; /* with a count of 0 no progress is told */
    double start;
    bool stopped;
} fewcast_steps;

fewcast_steps fewcast_steps_begin(const fewcast_config *config, uint64_t count);
/* Calls the callbacks, and fails with FEWCAST_STOPPED once one has asked to stop. */
fewcast_status fewcast_steps_check(fewcast_steps *steps, fewcast_error *err);
/* The same, with `done` more steps behind. */
fewcast_status fewcast_steps_advance(fewcast_steps *steps, uint64_t done, fewcast_error *err);
/* The same as the `poll` of a fit, whose context is the steps. */
bool fewcast_steps_poll(void *context);

#endif
