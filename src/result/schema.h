/* The tables of a result's dimensions and variables, which docs/results.md describes. */
#ifndef FEWCAST_RESULT_SCHEMA_H
#define FEWCAST_RESULT_SCHEMA_H

#include "result/variable.h"

enum { FEWCAST_RESULT_FORMAT = 1 };

typedef struct fewcast_dimension_row {
    const char *name;
    /* Its labels: NC_STRING for names, NC_INT for ascending numbers. {0} when it has none. */
    fewcast_netcdf_variable coordinate;
    /* What becomes of the variables that name it, in a result that lacks it: they do without an
     * optional dimension, and are left out for any other. */
    bool optional;
} fewcast_dimension_row;

extern const fewcast_dimension_row fewcast_dimension_table[FEWCAST_DIMENSIONS];

/* FEWCAST_DIMENSIONS when the first `length` bytes of `name` are no dimension's name. */
fewcast_dimension fewcast_dimension_find(const char *name, size_t length);

const fewcast_variable *fewcast_variable_table(size_t *count);
/* NULL when the table has no such row. */
const fewcast_variable *fewcast_variable_find(const char *name);
/* The row of a study's measure, which borrows its text. */
fewcast_variable fewcast_variable_of_measure(const fewcast_study *study, size_t measure);

#endif
