/* What the unlabelled rows are made of, going by their first batch. It knows no classifier. */
#ifndef FEWCAST_ESTIMATE_UNLABELLED_SUMMARY_H
#define FEWCAST_ESTIMATE_UNLABELLED_SUMMARY_H

#include "estimate/task.h"

/* A share of foreign rows above this deserves a warning. Clean rows seldom reach it. */
#define FEWCAST_MANY_FOREIGN 0.25

typedef struct fewcast_unlabelled_summary {
    size_t sample;  /* the rows that were looked at */
    double *shares; /* ways: of the rows that belong to a class; positive, with a sum of 1 */
    double foreign; /* the share of the sample that resembles no class */
    double copies;  /* the share that nearly copies a shot, or an earlier row of the sample */
} fewcast_unlabelled_summary;

/* `shares` is taken from task->arena. */
fewcast_status fewcast_unlabelled_summarise(fewcast_task *task, fewcast_unlabelled_summary *out,
                                            fewcast_error *err);

#endif
