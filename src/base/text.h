/* A growing string. A failed append is remembered, so a writer checks once, at the end. */
#ifndef FEWCAST_BASE_TEXT_H
#define FEWCAST_BASE_TEXT_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>

#include "base/error.h"

/* Starts as {0}. `data` is NULL until the first append and NUL-terminated after it. */
typedef struct fewcast_text {
    char *data;
    size_t length, capacity;
    bool failed;
} fewcast_text;

void fewcast_text_append(fewcast_text *text, const void *bytes, size_t length);
void fewcast_text_printf(fewcast_text *text, const char *format, ...) FEWCAST_PRINTF(2);
void fewcast_text_vprintf(fewcast_text *text, const char *format, va_list arguments);
void fewcast_text_free(fewcast_text *text);

/* The index of the name nearest to `word`, or `count` when none is near enough to be a typo. */
size_t fewcast_nearest_name(const char *word, const char *const *names, size_t count);

#endif
