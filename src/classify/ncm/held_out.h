/* Leave-one-out for nearest class mean, from the inner products and without a refit. */
#ifndef FEWCAST_CLASSIFY_NCM_HELD_OUT_H
#define FEWCAST_CLASSIFY_NCM_HELD_OUT_H

#include "classify/classifier.h"

fewcast_status fewcast_ncm_hold_out(const fewcast_support *support, fewcast_folds folds,
                                    double *shares, fewcast_arena *arena, fewcast_error *err);

/* The most that single-precision products move a left-out shot's margin, over the largest squared
 * norm. It grows as the fewest `shots` of a class fall. */
double fewcast_held_out_rounding(size_t dimensions, uint32_t shots);

#endif
