/* The inverse of an approximate Hessian of multinomial logistic regression. All classes share one
 * matrix, made from each row's mean curvature over the classes. A row bends its own class's weights
 * up to ways / 2 times as much, so with many classes each is corrected for its own rows. */
#ifndef FEWCAST_NUMERICS_SOFTMAX_PRECONDITIONER_H
#define FEWCAST_NUMERICS_SOFTMAX_PRECONDITIONER_H

#include "numerics/design.h"

/* Writes the shared inverse (columns x stride), from the rows' curvatures. If it is to be
 * `corrected`, it leaves out those by their own logits. */
fewcast_status fewcast_softmax_invert(const fewcast_design *design,
                                      const fewcast_softmax_rows *rows, bool corrected,
                                      double *inverse, fewcast_arena *arena, fewcast_error *err);

/* Whether the corrections save more steps than they cost. */
bool fewcast_softmax_corrections_pay(const fewcast_design *design, const uint32_t *classes,
                                     size_t ways);

/* Writes a vector v for each row (rows x stride), such that a class's inverse is the shared one
 * less v v' for each of its rows. The rows come class by class. False when out of memory. */
bool fewcast_softmax_find_corrections(const fewcast_design *design, const uint32_t *classes,
                                      const fewcast_softmax_rows *rows, const double *inverse,
                                      double *corrections, fewcast_arena *arena);

/* Corrects `product` (ways x stride), which is `weights` times the shared inverse. */
void fewcast_softmax_correct(const fewcast_design *design, const uint32_t *classes, size_t ways,
                             const double *corrections, const double *weights, double *product);

#endif
