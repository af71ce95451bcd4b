/* Spans of a file or of memory. Files are read, not mapped: a mapping would count a second time
 * against memory limits, and a file cut meanwhile would kill the process. */
#ifndef FEWCAST_IO_CONTAINER_BYTES_H
#define FEWCAST_IO_CONTAINER_BYTES_H

#include <stdbool.h>

#include "io/bounds.h"

typedef struct fewcast_bytes {
    const unsigned char *memory; /* NULL for a file */
    int descriptor;
    uint64_t offset, size;
} fewcast_bytes;

static inline fewcast_bytes fewcast_bytes_of(const void *memory, size_t size) {
    return (fewcast_bytes){.memory = memory, .descriptor = -1, .size = size};
}

/* Both refuse a range that passes the end. */
fewcast_status fewcast_bytes_slice(const fewcast_bytes *bytes, uint64_t offset, uint64_t size,
                                   fewcast_bytes *out, fewcast_error *err);
fewcast_status fewcast_bytes_read(const fewcast_bytes *bytes, uint64_t offset, size_t size,
                                  void *out, fewcast_error *err);

static inline uint64_t fewcast_little_endian(const unsigned char *bytes, size_t size) {
    uint64_t value = 0;
    while (size-- > 0)
        value = value << 8U | bytes[size];
    return value;
}

#endif
