/* How many queries nearest class mean labels correctly at each step of an episode. Scores are
 * running sums in single precision, and the few margins whose sign rounding could turn are computed
 * again in double. So the counts are the same with or without a Gram matrix, on any kernels. */
#ifndef FEWCAST_CLASSIFY_NCM_COUNT_H
#define FEWCAST_CLASSIFY_NCM_COUNT_H

#include "classify/classifier.h"

fewcast_status fewcast_ncm_count_correct(const fewcast_count_request *request, double *correct,
                                         fewcast_arena *arena, fewcast_error *err);

#endif
