/* Whole numbers as users type them: "1000", "1e6", "1_000", and lists such as "2,5,10:50:10". */
#ifndef FEWCAST_BASE_NUMBERS_H
#define FEWCAST_BASE_NUMBERS_H

#include <stddef.h>
#include <stdint.h>

#include "base/text.h"

/* Ascending, without repeats. The owner frees `values`. */
typedef struct fewcast_list {
    uint32_t *values;
    size_t count;
} fewcast_list;

fewcast_status fewcast_parse_count(const char *text, uint64_t *value, fewcast_error *err);
/* Items are N, FIRST:LAST or FIRST:LAST:STEP, parted by commas or spaces. Ranges include both
 * ends. Replaces what `list` held. */
fewcast_status fewcast_parse_list(const char *text, fewcast_list *list, fewcast_error *err);
/* The form that fewcast_parse_list reads, with runs written as ranges. */
void fewcast_list_format(const fewcast_list *list, fewcast_text *text);

/* For qsort and bsearch. */
int fewcast_compare_u32(const void *a, const void *b);

#endif
