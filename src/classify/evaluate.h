/* A classifier's accuracy on queries and on held-out shots: by its shortcut where it has one, and
 * else by fitting it again and again. */
#ifndef FEWCAST_CLASSIFY_EVALUATE_H
#define FEWCAST_CLASSIFY_EVALUATE_H

#include "classify/classifier.h"

/* Adds each class's correctly labelled queries to `correct`, which is steps x ways. */
fewcast_status fewcast_count_correct(const fewcast_classifier *classifier,
                                     const fewcast_count_request *request, double *correct,
                                     fewcast_arena *arena, fewcast_error *err);

/* Writes each class's share of held-out shots that are labelled correctly. A one-shot class is
 * never held out, and gets NaN. */
fewcast_status fewcast_hold_out(const fewcast_classifier *classifier,
                                const fewcast_support *support, fewcast_folds folds, double *shares,
                                fewcast_arena *arena, fewcast_error *err);

#endif
