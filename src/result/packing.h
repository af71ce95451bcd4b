/* Lossless packing of a block's record, for the journal and for the way to rank 0. A value changes
 * little from one step to the next, and by about as much in every episode. */
#ifndef FEWCAST_RESULT_PACKING_H
#define FEWCAST_RESULT_PACKING_H

#include <stdbool.h>
#include <stddef.h>

/* A record as `episodes` equal runs of 32-bit words, in which a step takes `step_words`. */
typedef struct fewcast_record_shape {
    size_t bytes, episodes, step_words;
} fewcast_record_shape;

/* Writes at most shape.bytes to `packed`, and returns how many. A record that would not shrink is
 * copied, and is known by its size. */
size_t fewcast_pack_record(const void *record, fewcast_record_shape shape, void *packed);

/* False when `packed` is not a record of that shape. */
bool fewcast_unpack_record(const void *packed, size_t packed_bytes, fewcast_record_shape shape,
                           void *record);

#endif
