/* Work that is more than linear in the unlabelled rows is done on batches of them. The first batch
 * is the sample that forecasts use. */
#ifndef FEWCAST_ESTIMATE_UNLABELLED_BATCH_H
#define FEWCAST_ESTIMATE_UNLABELLED_BATCH_H

#include "classify/classifier.h"

enum { FEWCAST_BATCH_ROWS = 1000 };

typedef struct fewcast_row_batch {
    fewcast_row_list list;
    const uint32_t *places; /* of its rows in the whole list */
} fewcast_row_batch;

/* At least one. */
size_t fewcast_row_batches(const fewcast_row_list *all);

/* Each batch is spread evenly over the list, so the list may be sorted. All are full, unless one
 * holds every row: the last may repeat rows of the first. False when `arena` is out of memory. */
bool fewcast_row_batch_take(const fewcast_row_list *all, size_t number, fewcast_arena *arena,
                            fewcast_row_batch *out);

#endif
