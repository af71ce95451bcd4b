/* A bank's values while they are gathered: narrowed to float32 and checked, block by block. */
#ifndef FEWCAST_IO_CONTENT_MATRIX_H
#define FEWCAST_IO_CONTENT_MATRIX_H

#include <stdbool.h>

#include "io/bounds.h"

/* Starts as {0}. */
typedef struct fewcast_matrix {
    size_t rows, dimensions, capacity;
    float *values;
    double *offset; /* as in fewcast_bank */
    double *head;   /* the first rows at full precision, until they have decided `offset` */
    bool offset_chosen;
} fewcast_matrix;

/* Sets the width, and takes the memory for `rows` at once; with 0 rows it grows as they come. */
fewcast_status fewcast_matrix_start(fewcast_matrix *matrix, uint64_t rows, uint64_t dimensions,
                                    fewcast_error *err);
fewcast_status fewcast_matrix_add_floats(fewcast_matrix *matrix, const float *values, size_t rows,
                                         fewcast_error *err);
fewcast_status fewcast_matrix_add_doubles(fewcast_matrix *matrix, const double *values, size_t rows,
                                          fewcast_error *err);
/* After this, `values` (aligned) and `offset` are final, and the caller may take them. */
fewcast_status fewcast_matrix_finish(fewcast_matrix *matrix, fewcast_error *err);
void fewcast_matrix_free(fewcast_matrix *matrix);

#endif
