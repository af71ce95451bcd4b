/* The table of formats. A new one is a file here, its line in parsers.h and a row in formats.c. */
#ifndef FEWCAST_IO_FORMATS_FORMATS_H
#define FEWCAST_IO_FORMATS_FORMATS_H

#include "io/content/reader.h"

/* Opens `path`, recognises its format by its first bytes, and calls that format's parser. */
fewcast_status fewcast_format_parse(fewcast_reader *reader, const char *path, fewcast_node *root);
/* Opens `path`, and refuses it unless it is text, saying what it is where that is known. */
fewcast_status fewcast_format_open_text(fewcast_reader *reader, const char *path);

#endif
