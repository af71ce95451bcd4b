/* A study: a sweep that records further measures of each task. */
#ifndef FEWCAST_STUDY_STUDY_H
#define FEWCAST_STUDY_STUDY_H

#include "estimate/task.h"

typedef struct fewcast_measure {
    const char *name; /* its variable in the result */
    const char *long_name;
} fewcast_measure;

/* Unlike an estimator, a study may look at every row of the episode's classes. */
typedef struct fewcast_study_episode {
    const fewcast_pool *pool;
    const fewcast_episode *episode;
    void *shared; /* what `prepare` made */
} fewcast_study_episode;

/* Further numbers recorded for each task. Studies and calibration are sweeps with one of these. */
typedef struct fewcast_study {
    const char *name;
    const fewcast_measure *measures;
    size_t measure_count;
    /* May be NULL. Runs once an episode; `*shared` lives in `arena` until the episode ends. */
    fewcast_status (*prepare)(const fewcast_pool *pool, const fewcast_episode *episode,
                              fewcast_arena *arena, void **shared, fewcast_error *err);
    fewcast_status (*measure)(fewcast_task *task, const fewcast_study_episode *whole, float *values,
                              fewcast_error *err);
} fewcast_study;

#endif
