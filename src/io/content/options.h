/* What the user said about how to read a file. */
#ifndef FEWCAST_IO_CONTENT_OPTIONS_H
#define FEWCAST_IO_CONTENT_OPTIONS_H

#include "io/content/row_ids.h"

/* Starts as {0}. The strings are borrowed, and NULL when not given. */
typedef struct fewcast_read_options {
    const char *labels; /* a file that holds the labels */
    const char *features_key, *labels_key, *label_column;
    /* Without labels, all rows form one class named "" (a base bank, rows to classify). */
    bool labels_optional;
    /* Rows whose label is empty, NaN or null form a last class named "". */
    bool labels_may_be_missing;
    /* All rows form that class, whatever labels they have. Keys that the file lacks are ignored. */
    bool ignores_labels;
    size_t dimensions;    /* 0, or with `ignores_labels` those that the rows should have */
    fewcast_row_ids *ids; /* NULL, or gains the rows' ids if the file has them */
    /* NULL, or gains a "topic: text" line for each thing that was understood. */
    fewcast_text *notes;
} fewcast_read_options;

#endif
