/* A prediction: all that can be said about one support set. */
#ifndef FEWCAST_PREDICT_PREDICTION_H
#define FEWCAST_PREDICT_PREDICTION_H

#include "estimate/unlabelled/summary.h"
#include "predict/assessment.h"
#include "predict/user_data.h"

/* The arrays live in the inputs' arena. */
struct fewcast_prediction {
    fewcast_user_data inputs;
    bool chose_classes, drops_duplicates;
    bool names_classifiers; /* the user did, so the answer compares them */
    double target;
    const double *priors; /* NULL, or a share for each class */

    fewcast_estimators estimators;   /* the main one first */
    size_t shown_estimators;         /* the first so many are shown in words */
    fewcast_assessment *assessments; /* in the order asked for */
    size_t assessment_count;
    size_t recommended;
    size_t selected; /* the one that the C interface reads */
    bool recommendation_is_distinct;
    const fewcast_assessment *for_single_rows; /* the best that needs no batch of rows, or NULL */
    size_t lead; /* the first estimator that serves the recommended classifier */

    bool near_chance; /* then there is no advice */
    double chance_p_value;
    double davies_bouldin;
    fewcast_suspect *suspects;
    size_t suspect_count;

    fewcast_unlabelled_summary unlabelled; /* {0} without such rows */
    uint32_t *label_next; /* rows of their file, best first; NULL unless asked for */
    size_t label_next_count;
};

static inline const fewcast_assessment *fewcast_recommended(const fewcast_prediction *prediction) {
    return &prediction->assessments[prediction->recommended];
}

static inline fewcast_estimate fewcast_lead_estimate(const fewcast_prediction *prediction) {
    return fewcast_recommended(prediction)->estimates[prediction->lead];
}

/* NULL for equal shares, or how the classes are expected among rows that are labelled at random. */
static inline const double *fewcast_arrival_shares(const fewcast_prediction *prediction) {
    return prediction->unlabelled.shares ? prediction->unlabelled.shares : prediction->priors;
}

#endif
