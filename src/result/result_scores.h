/* MAPE and the other scores of a result. */
#ifndef FEWCAST_RESULT_RESULT_SCORES_H
#define FEWCAST_RESULT_RESULT_SCORES_H

#include "result/result_file.h"

/* Reads the accuracies back in episode order, so a merged file gets the bits of an unsharded one.
 */
fewcast_status fewcast_result_add_scores(fewcast_result_file *file, bool student,
                                         fewcast_error *err);

#endif
