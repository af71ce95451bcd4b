/* The lines of a text of any size, with UTF-16 and UTF-32 turned to UTF-8 and any line end. */
#ifndef FEWCAST_IO_TEXT_LINES_H
#define FEWCAST_IO_TEXT_LINES_H

#include <iconv.h>

#include "io/container/input.h"

enum { FEWCAST_LINES_CHUNK = 1 << 15 };

typedef struct fewcast_line_reader {
    fewcast_cursor cursor;
    const char *encoding; /* NULL when the bytes pass as they are */
    iconv_t converter;
    char *raw; /* a chunk; its first `raw_size` bytes are half a character */
    size_t raw_size;
    fewcast_text buffer;
    size_t start, next; /* of the current line and of the next, in `buffer` */
    bool ended, after_return;
    uint64_t number; /* of the last line read, from 1 */
} fewcast_line_reader;

/* Close the lines after a failure too. */
fewcast_status fewcast_lines_open(fewcast_line_reader *lines, const fewcast_input *input,
                                  fewcast_error *err);
/* `*line` is NULL at the end. Otherwise it ends in a NUL, and is the caller's to change until the
 * next call. */
fewcast_status fewcast_lines_next(fewcast_line_reader *lines, char **line, size_t *length,
                                  fewcast_error *err);
/* Gives the current line again, with "\n" and the next line added; NULL if there is none. */
fewcast_status fewcast_lines_extend(fewcast_line_reader *lines, char **line, size_t *length,
                                    fewcast_error *err);
void fewcast_lines_close(fewcast_line_reader *lines);

#endif
