/* A prediction: all that can be said about one support set. */
#ifndef FEWCAST_PREDICT_PREDICTION_H
#define FEWCAST_PREDICT_PREDICTION_H

#include "estimate/fewcast/forecast.h"
#include "fewcast/fewcast.h"
#include "io/load.h"
#include "job/config.h"

typedef struct fewcast_confused_pair {
    size_t from, to; /* `from` loses the larger share to the other */
    double share, reverse_share;
} fewcast_confused_pair;

enum { FEWCAST_MOST_PAIRS = 10, FEWCAST_MOST_CURVE_POINTS = 48 };

/* The findings of `fewcast` or `fewcast+cal`. */
typedef struct fewcast_detail {
    size_t estimator; /* its place in the prediction's list */
    fewcast_forecast forecast;
    double *confusion; /* ways x ways, or NULL */
    fewcast_confused_pair pairs[FEWCAST_MOST_PAIRS];
    size_t pair_count;
} fewcast_detail;

/* The classifier's score on further rows. */
typedef struct fewcast_measured {
    size_t rows; /* 0 until measured */
    double accuracy, low, high;
    double *per_class; /* NaN for a class without rows */
} fewcast_measured;

/* The arrays live in `arena`. */
struct fewcast_prediction {
    char *name;
    fewcast_loaded loaded;
    fewcast_arena arena;
    fewcast_episode episode; /* the whole pool */
    fewcast_support_set set;
    fewcast_warnings warnings;
    bool chose_classes, drops_duplicates;
    double target;
    double *priors; /* NULL, or a share for each class */

    fewcast_estimators estimators; /* the main one first */
    size_t shown_estimators;       /* the first so many are shown in words */
    fewcast_estimate *estimates;
    double davies_bouldin;
    fewcast_detail details[2];
    size_t detail_count;
    fewcast_suspect *suspects;
    size_t suspect_count;
    fewcast_measured measured;
};

/* Fills a prediction that has its name and loaded bank. */
fewcast_status fewcast_prediction_compute(fewcast_prediction *prediction,
                                          const fewcast_config *config, fewcast_error *err);
/* Consumes `test`, on failure too. */
fewcast_status fewcast_prediction_measure(fewcast_prediction *prediction, fewcast_bank *test,
                                          fewcast_error *err);

/* Gives it the estimators asked for, once checked, or else all that apply and are quick. */
fewcast_status fewcast_choose_estimators(fewcast_prediction *prediction,
                                         const fewcast_config *config, fewcast_error *err);
/* Reads "cat=3,dog=1", a number for each class, or "shots", into shares that sum to 1. */
fewcast_status fewcast_parse_priors(const char *text, const fewcast_pool *pool, double *shares,
                                    fewcast_error *err);

/* The main detail, or NULL when it was not asked for or is missing. */
const fewcast_detail *fewcast_prediction_detail(const fewcast_prediction *prediction);
/* The shots at which a curve is shown, from the smallest class's up. Returns their number. */
size_t fewcast_curve_points(const fewcast_curve *curve, double shots[FEWCAST_MOST_CURVE_POINTS]);
/* The labels still needed to give every class `shots`. */
double fewcast_labels_needed(const fewcast_prediction *prediction, double shots);

#endif
