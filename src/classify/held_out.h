/* A classifier's scores and accuracy on shots that it was not fitted to. A one-shot class is never
 * held out: its scores and its share are NaN. */
#ifndef FEWCAST_CLASSIFY_HELD_OUT_H
#define FEWCAST_CLASSIFY_HELD_OUT_H

#include "classify/classifier.h"

/* Shots are numbered class by class, as in a fewcast_support. Balanced folds hold out the shots of
 * a smaller class more than once: `scores` is from the first time, and the rest counts all. */
typedef struct fewcast_held_out {
    double *scores;       /* shots x ways */
    double *right;        /* shots: how often it was labelled correctly, from 0 to 1 */
    double *shares;       /* ways: the same for a class; `loo` is their mean */
    uint32_t folds;       /* that were fitted */
    bool merged;          /* into fewer and larger folds, to bound the work */
    uint32_t unconverged; /* fits that stopped short of their optimum */
} fewcast_held_out;

/* The arrays are taken from `arena`. */
fewcast_status fewcast_hold_out_scores(const fewcast_classifier *classifier,
                                       const fewcast_fit_request *request, fewcast_folds folds,
                                       fewcast_arena *arena, fewcast_held_out *out,
                                       fewcast_error *err);
/* For that call at all the steps of an episode. */
double fewcast_hold_out_seconds(const fewcast_classifier *classifier, const fewcast_shape *shape,
                                fewcast_folds folds);

/* The shares alone, for a classifier that has the shortcut `hold_out`. */
fewcast_status fewcast_hold_out(const fewcast_classifier *classifier,
                                const fewcast_support *support, fewcast_folds folds, double *shares,
                                fewcast_arena *arena, fewcast_error *err);

#endif
