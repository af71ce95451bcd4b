/* The values of ways and of shots by which a report groups its episodes. */
#ifndef FEWCAST_REPORT_LEVELS_H
#define FEWCAST_REPORT_LEVELS_H

#include "report/scan.h"

/* One value; or a band of them, where episodes have too many shapes to show each. */
typedef struct fewcast_level {
    double low, high, mean;
    char name[32];
} fewcast_level;

/* Ascending. The owner frees `items`. */
typedef struct fewcast_levels {
    fewcast_level *items;
    size_t count;
} fewcast_levels;

/* Both are empty when no episode is selected. Free them on failure too. */
fewcast_status fewcast_levels_find(const fewcast_view *view, fewcast_levels *ways,
                                   fewcast_levels *shots, fewcast_error *err);

/* The level that holds `value`, else the next above it, else the last. */
size_t fewcast_level_of(const fewcast_levels *levels, double value);

/* Whether `index` is among at most `most` of `count` places, both ends included. */
bool fewcast_is_spread_pick(size_t index, size_t count, size_t most);

#endif
