#include "predict/steps.h"

#include <math.h>

#include "base/clock.h"

fewcast_steps fewcast_steps_begin(const fewcast_config *config, uint64_t count) {
    return (fewcast_steps){.config = config, .count = count, .start = fewcast_seconds()};
}

bool fewcast_steps_poll(void *context) {
    fewcast_steps *steps = context;
    const fewcast_config *config = steps->config;
    if (config->stop && config->stop(config->stop_context)) steps->stopped = true;
    if (steps->stopped || !config->progress || steps->count == 0) return steps->stopped;
    double seconds = fewcast_seconds() - steps->start;
    double left = (double)(steps->count - steps->done);
    fewcast_progress progress = {
        .tasks = steps->count,
        .tasks_done = steps->done,
        .seconds = seconds,
        .seconds_left = steps->done > 0 ? seconds * left / (double)steps->done : NAN,
        .ranks = 1,
    };
    steps->stopped = config->progress(&progress, config->progress_context) && left > 0;
    return steps->stopped;
}

fewcast_status fewcast_steps_check(fewcast_steps *steps, fewcast_error *err) {
    if (!fewcast_steps_poll(steps)) return FEWCAST_OK;
    return fewcast_fail(err, FEWCAST_STOPPED, "the prediction was stopped");
}

fewcast_status fewcast_steps_advance(fewcast_steps *steps, uint64_t done, fewcast_error *err) {
    steps->done += done;
    return fewcast_steps_check(steps, err);
}
