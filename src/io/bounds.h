/* The limits past which a file is refused. docs/formats.md lists them. */
#ifndef FEWCAST_IO_BOUNDS_H
#define FEWCAST_IO_BOUNDS_H

#include <stdint.h>

#include "base/error.h"

enum {
    FEWCAST_MOST_ROWS = INT32_MAX,
    FEWCAST_MOST_DIMENSIONS = 1 << 24,
    FEWCAST_MOST_AXES = 5,
    FEWCAST_DEEPEST_NESTING = 16,
    FEWCAST_LONGEST_LABEL = 4096,
    FEWCAST_LONGEST_LINE = 256 << 20,
    FEWCAST_LONGEST_TEXT = 64 << 20,
    /* Values for each byte of the file. Deflate cannot pass 1,032. */
    FEWCAST_MOST_EXPANSION = 2048
};

#define fewcast_refuse(err, ...) fewcast_fail((err), FEWCAST_BAD_INPUT, __VA_ARGS__)

/* Refuses, with both sizes, when `bytes` more for `what` would pass the machine's free memory or
 * the limit of the process or its control group. An allocation can succeed past all but the second,
 * and then get the process killed. */
fewcast_status fewcast_check_memory(double bytes, const char *what, fewcast_error *err);

#endif
