/* A bank in a few numbers, and what looks wrong with it. */
#ifndef FEWCAST_DATA_BANK_SUMMARY_H
#define FEWCAST_DATA_BANK_SUMMARY_H

#include "data/bank.h"

/* The owner frees `class_sizes`. */
typedef struct fewcast_bank_summary {
    size_t *class_sizes;
    size_t smallest_class, largest_class; /* their positions */
    double minimum, maximum;              /* of the values */
    double shortest, longest;             /* of the rows' lengths */
    size_t zero_rows, constant_dimensions;
} fewcast_bank_summary;

fewcast_status fewcast_bank_summarise(const fewcast_bank *bank, fewcast_bank_summary *out,
                                      fewcast_warnings *warnings, fewcast_error *err);

#endif
