#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/memory.h"

/* Marks a message that was cut, and cuts it between UTF-8 characters. */
static void format_message(fewcast_error *err, const char *format, va_list arguments) {
    int length = vsnprintf(err->message, sizeof err->message, format, arguments);
    if (length < (int)sizeof err->message) return;
    size_t end = sizeof err->message - sizeof "...";
    while (end > 0 && ((unsigned char)err->message[end] & 0xC0U) == 0x80U)
        end--;
    memcpy(err->message + end, "...", sizeof "...");
}

void fewcast_error_set(fewcast_error *err, const char *format, ...) {
    if (!err) return;
    fewcast_error formatted; /* an argument may be the old message */
    va_list arguments;
    va_start(arguments, format);
    format_message(&formatted, format, arguments);
    va_end(arguments);
    *err = formatted;
}

void fewcast_error_prefix(fewcast_error *err, const char *format, ...) {
    if (!err) return;
    fewcast_error context;
    va_list arguments;
    va_start(arguments, format);
    format_message(&context, format, arguments);
    va_end(arguments);
    fewcast_error_set(err, "%s: %s", context.message, err->message);
}

void fewcast_warn(fewcast_warnings *warnings, const char *format, ...) {
    if (!warnings) return;
    fewcast_error text;
    va_list arguments;
    va_start(arguments, format);
    format_message(&text, format, arguments);
    va_end(arguments);
    for (size_t i = 0; i < warnings->count; i++)
        if (strcmp(warnings->messages[i], text.message) == 0) return;

    char **grown = fewcast_realloc(warnings->messages, warnings->count + 1, sizeof(char *));
    if (!grown) return;
    warnings->messages = grown;
    grown[warnings->count] = fewcast_strdup(text.message);
    if (grown[warnings->count]) warnings->count++;
}

void fewcast_warnings_clear(fewcast_warnings *warnings) {
    fewcast_free_strings(warnings->messages, warnings->count);
    *warnings = (fewcast_warnings){0};
}
