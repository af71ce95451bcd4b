/* Whether uneven shots would make a logistic regression without class weights favour the larger
 * classes. Its intercepts follow the class sizes, which small features cannot overcome. */
#ifndef FEWCAST_ESTIMATE_FEWCAST_IMBALANCE_H
#define FEWCAST_ESTIMATE_FEWCAST_IMBALANCE_H

#include "estimate/task.h"

/* A loss from this up deserves a warning. */
#define FEWCAST_IMBALANCE_WARNING 0.05

/* Writes roughly the accuracy that `logistic` would lose to that; 0 with even shots. The cost is
 * one fit to a few hundred shots at most, whatever the task's size and classifier. */
fewcast_status fewcast_imbalance_loss(const fewcast_task *task, double *loss, fewcast_error *err);

#endif
