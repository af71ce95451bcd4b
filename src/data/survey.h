/* A bank in a few numbers, and what looks wrong with it. */
#ifndef FEWCAST_DATA_SURVEY_H
#define FEWCAST_DATA_SURVEY_H

#include "data/bank.h"

/* The owner frees `class_sizes`. */
typedef struct fewcast_survey {
    size_t *class_sizes;
    size_t smallest_class, largest_class; /* their positions */
    double minimum, maximum;              /* of the values */
    double shortest, longest;             /* of the rows' lengths */
    size_t zero_rows, constant_dimensions;
} fewcast_survey;

fewcast_status fewcast_bank_survey(const fewcast_bank *bank, fewcast_survey *out,
                                   fewcast_warnings *warnings, fewcast_error *err);

#endif
