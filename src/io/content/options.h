/* What the user said about how to read a file. */
#ifndef FEWCAST_IO_CONTENT_OPTIONS_H
#define FEWCAST_IO_CONTENT_OPTIONS_H

#include "base/text.h"

/* Starts as {0}. The strings are borrowed, and NULL when not given. */
typedef struct fewcast_read_options {
    const char *labels; /* a file that holds the labels */
    const char *features_key, *labels_key, *label_column;
    /* Without labels, all rows form one class named "" (a base bank, rows to classify). */
    bool labels_optional;
    /* NULL, or gains a "topic: text" line for each thing that was understood. */
    fewcast_text *notes;
} fewcast_read_options;

#endif
