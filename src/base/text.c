#include "base/text.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

static bool make_room(fewcast_text *text, size_t extra) {
    if (text->failed) return false;
    if (extra < text->capacity - text->length) return true;
    size_t capacity = fewcast_max(2 * text->capacity, text->length + extra + 64);
    char *grown = fewcast_realloc(text->data, capacity, 1);
    text->failed = !grown;
    if (!grown) return false;
    text->data = grown;
    text->capacity = capacity;
    return true;
}

void fewcast_text_append(fewcast_text *text, const void *bytes, size_t length) {
    if (!make_room(text, length)) return;
    if (length > 0) memcpy(text->data + text->length, bytes, length);
    text->length += length;
    text->data[text->length] = '\0';
}

void fewcast_text_vprintf(fewcast_text *text, const char *format, va_list arguments) {
    va_list copy;
    va_copy(copy, arguments);
    int length = vsnprintf(NULL, 0, format, copy);
    va_end(copy);
    if (length < 0) text->failed = true;
    if (!make_room(text, (size_t)length)) return;
    (void)vsnprintf(text->data + text->length, (size_t)length + 1, format, arguments);
    text->length += (size_t)length;
}

void fewcast_text_printf(fewcast_text *text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fewcast_text_vprintf(text, format, arguments);
    va_end(arguments);
}

void fewcast_text_free(fewcast_text *text) {
    free(text->data);
    *text = (fewcast_text){0};
}

enum { LONGEST_NAME = 63 };

static size_t edit_distance(const char *word, const char *name) {
    size_t length = fewcast_min(strlen(name), LONGEST_NAME);
    size_t row[LONGEST_NAME + 1];
    for (size_t j = 0; j <= LONGEST_NAME; j++)
        row[j] = j;
    for (; *word; word++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= length; j++) {
            bool differs = tolower((unsigned char)*word) != tolower((unsigned char)name[j - 1]);
            size_t best = fewcast_min(diagonal + differs, fewcast_min(row[j], row[j - 1]) + 1);
            diagonal = row[j];
            row[j] = best;
        }
    }
    return row[length];
}

size_t fewcast_nearest_name(const char *word, const char *const *names, size_t count) {
    size_t best = count;
    size_t limit = 2 + strlen(word) / 4;
    for (size_t i = 0; i < count; i++) {
        size_t distance = edit_distance(word, names[i]);
        if (distance < limit) {
            best = i;
            limit = distance;
        }
    }
    return best;
}
