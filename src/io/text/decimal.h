/* Numbers in text, correctly rounded and whatever the locale. */
#ifndef FEWCAST_IO_TEXT_DECIMAL_H
#define FEWCAST_IO_TEXT_DECIMAL_H

#include <stdbool.h>
#include <stddef.h>

/* True if all of the text is one number with `point` as its decimal mark, or NaN or infinity. */
bool fewcast_parse_decimal(const char *text, size_t length, char point, double *out);

#endif
