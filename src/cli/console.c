#include "cli/console.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "mpi/session.h"

/* The bytes of the control character at `text`, or 0. */
static size_t control_length(const char *text) {
    unsigned char first = (unsigned char)text[0];
    if (first < 0x20 || first == 0x7F) return 1;
    return first == 0xC2 && ((unsigned char)text[1] & 0xE0U) == 0x80U ? 2 : 0;
}

/* One write, so that a launcher does not cut the line. Messages quote users' files. */
static void print_line(const char *prefix, char *message) {
    if (fewcast_mpi_rank() != 0) return;
    for (char *at = message; *at; at++)
        if (*at != '\n') memset(at, '?', control_length(at));
    (void)fprintf(stderr, "fewcast: %s%s\n", prefix, message);
}

void fewcast_print_warnings(fewcast_warnings *warnings) {
    for (size_t i = 0; i < warnings->count; i++)
        print_line("warning: ", warnings->messages[i]);
    fewcast_warnings_clear(warnings);
}

void fewcast_print_note(const char *format, ...) {
    char message[2 * sizeof(fewcast_error)];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    print_line("", message);
}

size_t fewcast_printed_width(const char *string) {
    size_t width = 0;
    for (; *string; string++)
        width += ((unsigned char)*string & 0xC0U) != 0x80U;
    return width;
}

void fewcast_append_printable(fewcast_text *text, const char *string, size_t width) {
    for (const char *at = string; *at;) {
        size_t control = control_length(at);
        fewcast_text_append(text, control ? "?" : at, 1);
        at += control ? control : 1;
    }
    size_t used = fewcast_printed_width(string);
    fewcast_text_printf(text, "%*s", used < width ? (int)(width - used) : 0, "");
}
