/* Text encodings. libunistring validates, and iconv converts. Which encoding a text has follows
 * from the fixed rules in docs/formats.md, not from a statistical detector: uchardet and ICU take
 * short files in Windows-1252 or unmarked UTF-16 for other encodings, and so change their labels.
 */
#ifndef FEWCAST_IO_TEXT_ENCODING_H
#define FEWCAST_IO_TEXT_ENCODING_H

#include <stdint.h>

#include "base/text.h"

/* iconv's name for the UTF-16 or UTF-32 that a file starts in, or NULL for an encoding that extends
 * ASCII. `*mark` is the size of the byte-order mark. */
const char *fewcast_wide_encoding(const unsigned char *head, size_t size, size_t *mark);

/* Appends UTF-8 as it is, and returns true; takes anything else for Windows-1252. */
bool fewcast_append_as_utf8(fewcast_text *text, const char *bytes, size_t length);
/* Code points in the host's byte order; invalid ones become U+FFFD. */
void fewcast_append_utf32(fewcast_text *text, const uint32_t *points, size_t count);

#endif
