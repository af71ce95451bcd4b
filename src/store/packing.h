/* Lossless packing of a block's record, for the journal and for the way to rank 0. A value differs
 * little from episode to episode, so only the bits in which it does are kept. */
#ifndef FEWCAST_STORE_PACKING_H
#define FEWCAST_STORE_PACKING_H

#include <stdbool.h>
#include <stddef.h>

/* Writes at most `bytes` to `packed`, and returns how many. The record is `episodes` equal runs of
 * 32-bit words. One that would not shrink is copied, and is known by its size. */
size_t fewcast_pack_record(const void *record, size_t bytes, size_t episodes, void *packed);

/* False when `packed` is not a record of that shape. */
bool fewcast_unpack_record(const void *packed, size_t packed_bytes, size_t episodes, void *record,
                           size_t bytes);

#endif
