/* A classifier's labels and scores for new rows, and its accuracy on an episode's queries. The
 * highest score wins, and a tie goes to the first class. docs/classifiers.md defines the scores. */
#ifndef FEWCAST_CLASSIFY_EVALUATE_H
#define FEWCAST_CLASSIFY_EVALUATE_H

#include "classify/held_out.h"

/* The caller gives the arrays, and either may be NULL. */
typedef struct fewcast_labelling {
    uint32_t *labels;
    double *scores;       /* queries x ways */
    uint32_t unconverged; /* fits that stopped short of their optimum: 0 or 1 */
} fewcast_labelling;

/* Fits to the shots, and labels all the queries at once. */
fewcast_status fewcast_classify(const fewcast_classifier *classifier,
                                const fewcast_fit_request *request, const fewcast_row_list *queries,
                                fewcast_labelling *out, fewcast_arena *arena, fewcast_error *err);

/* Adds each class's correctly labelled queries to `correct`, which is classifiers x steps x ways,
 * and the fits that did not converge to `unconverged`, which is classifiers x steps. Fills
 * request->support_gram unless that is NULL, with or without a request->gram. */
fewcast_status fewcast_count_correct_each(const fewcast_classifier *classifiers, size_t count,
                                          const fewcast_count_request *request, double *correct,
                                          uint32_t *unconverged, fewcast_arena *arena,
                                          fewcast_error *err);

#endif
