/* A test of whether the features of the shots say anything about their labels. */
#ifndef FEWCAST_ESTIMATE_FEWCAST_CHANCE_H
#define FEWCAST_ESTIMATE_FEWCAST_CHANCE_H

#include "classify/support.h"

/* Shots with a p-value above this cannot be told from chance. */
#define FEWCAST_CHANCE_LEVEL 0.1

/* The p-value of the hypothesis that the labels were dealt at random. `held_out` is a classifier's
 * mean share of correct held-out shots over the classes that have two, or NaN. It finds structure
 * that class means miss. Some class must have two shots. */
fewcast_status fewcast_test_against_chance(const fewcast_support *support, double held_out,
                                           fewcast_arena *arena, double *p_value,
                                           fewcast_error *err);

#endif
