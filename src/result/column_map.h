/* Finds the columns of stored records among a layout's, by name. So a variable that is added or
 * moved leaves older records readable. */
#ifndef FEWCAST_RESULT_COLUMN_MAP_H
#define FEWCAST_RESULT_COLUMN_MAP_H

#include "result/layout.h"

/* Starts as {0}; the owner frees `targets`. */
typedef struct fewcast_column_map {
    size_t counts[FEWCAST_SECTIONS]; /* of the stored columns */
    size_t *targets;   /* for each in turn: its index in the layout's section, or SIZE_MAX */
    size_t as_float;   /* the stored column that holds a count as a float, or SIZE_MAX */
    const char *lacks; /* a variable with a column that is not stored, or NULL */
} fewcast_column_map;

/* Appends a line a column, such as "task predicted_accuracy loo". */
void fewcast_column_names(const fewcast_result_layout *layout, fewcast_text *out);

/* `names` are such lines, or empty for the records of 1.0.0. False when out of memory. */
bool fewcast_column_map_set(fewcast_column_map *map, const fewcast_result_layout *layout,
                            const char *names);

#endif
