/* Time, for pacing and reporting. It never decides a result. */
#ifndef FEWCAST_BASE_CLOCK_H
#define FEWCAST_BASE_CLOCK_H

#include <time.h>

/* Since an arbitrary moment; never runs backwards. */
static inline double fewcast_seconds(void) {
    struct timespec now;
    (void)clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* For less than a second. A signal cuts it short. */
static inline void fewcast_sleep(double seconds) {
    struct timespec span = {.tv_nsec = (long)(1e9 * seconds)};
    (void)nanosleep(&span, NULL);
}

#endif
