/* Messages on standard error, once and not once a rank. */
#ifndef FEWCAST_CLI_CONSOLE_H
#define FEWCAST_CLI_CONSOLE_H

#include "base/text.h"

/* Prints "fewcast: warning: ..." for each on rank 0, and clears the list. */
void fewcast_print_warnings(fewcast_warnings *warnings);
/* Prints "fewcast: ..." and a newline on rank 0. */
void fewcast_print_note(const char *format, ...) FEWCAST_PRINTF(1);

/* Appends a user's text with its control characters replaced, so that it cannot drive a terminal.
 * Pads it with spaces to `width` characters. */
void fewcast_append_printable(fewcast_text *text, const char *string, size_t width);
/* The characters of a UTF-8 string. */
size_t fewcast_printed_width(const char *string);

#endif
