/* The classifier's label for every unlabelled row, and the probability that it is right. */
#ifndef FEWCAST_ESTIMATE_UNLABELLED_LABELS_H
#define FEWCAST_ESTIMATE_UNLABELLED_LABELS_H

#include "estimate/task.h"

/* The caller gives the arrays, with an entry for each of task->unlabelled. */
typedef struct fewcast_row_labels {
    uint32_t *labels;
    double *probabilities; /* low for a row that resembles no class */
    /* May be NULL. Called after each batch, with the rows done so far. */
    void (*progress)(void *context, size_t done, size_t total);
    void *progress_context;
    uint32_t unconverged; /* set to 1 if the classifier's fit stopped short of its optimum */
} fewcast_row_labels;

/* Takes time in proportion to the rows. */
fewcast_status fewcast_unlabelled_label(fewcast_task *task, fewcast_row_labels *out,
                                        fewcast_error *err);

#endif
