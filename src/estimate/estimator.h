/* The table of estimators. A new one is a file with a fewcast_estimate_fn and a row. */
#ifndef FEWCAST_ESTIMATE_ESTIMATOR_H
#define FEWCAST_ESTIMATE_ESTIMATOR_H

#include "estimate/task.h"

/* NaN is missing. `low` and `high` bound the 90 % interval. */
typedef struct fewcast_estimate {
    double accuracy, low, high;
} fewcast_estimate;

typedef struct fewcast_estimator fewcast_estimator;

/* `*out` comes filled with NaN. */
typedef fewcast_status fewcast_estimate_fn(const fewcast_estimator *estimator, fewcast_task *task,
                                           fewcast_estimate *out, fewcast_error *err);

struct fewcast_estimator {
    char name[32];
    fewcast_estimate_fn *estimate;
    bool has_interval, needs_calibration, needs_queries;
    bool is_gaussian;
    fewcast_distance distance; /* of a Gaussian estimator */
    fewcast_covariance covariance;
    /* "X+cal" without a row of its own: X's row, less its mean error on the calibration bank. */
    bool less_bias;
    const struct fewcast_calibrator *calibrator; /* of other rows that need a calibration */
};

/* The rows of the table, in the order to show them. */
const fewcast_estimator *fewcast_estimator_table(size_t *count);

/* Starts as {0}; the owner frees `items`. */
typedef struct fewcast_estimators {
    fewcast_estimator *items;
    size_t count;
} fewcast_estimators;

/* Reads names parted by commas or spaces. Replaces what `list` held. */
fewcast_status fewcast_estimators_parse(const char *text, fewcast_estimators *list,
                                        fewcast_error *err);
/* The index of the estimator called `name`, or list->count. */
size_t fewcast_estimators_find(const fewcast_estimators *list, const char *name);

/* Marks the Gaussian models that `list` needs for this task, so that they are solved together. */
void fewcast_estimators_want(const fewcast_estimators *list, fewcast_task *task);
/* Writes list->count estimates. */
fewcast_status fewcast_estimators_run(const fewcast_estimators *list, fewcast_task *task,
                                      fewcast_estimate *out, fewcast_error *err);

#endif
