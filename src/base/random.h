/* Counter-based random streams (Philox4x32-10). A draw has an address: the seed and the path of
 * branches that led to its stream, and its place in that stream. Ranks and timing play no part. */
#ifndef FEWCAST_BASE_RANDOM_H
#define FEWCAST_BASE_RANDOM_H

#include <stdint.h>

typedef struct fewcast_stream {
    uint32_t key[2];
    uint32_t path[2];
    uint64_t position; /* 32-bit words drawn so far */
    uint32_t words[4];
} fewcast_stream;

fewcast_stream fewcast_stream_of_seed(uint64_t seed);
/* An independent stream, whatever has been drawn from `parent`. */
fewcast_stream fewcast_stream_branch(const fewcast_stream *parent, uint64_t branch);

uint32_t fewcast_stream_bits(fewcast_stream *stream);
/* Uniform on 0 .. bound - 1, without bias; bound > 0. */
uint32_t fewcast_stream_below(fewcast_stream *stream, uint32_t bound);
/* Uniform on (0, 1). */
double fewcast_stream_uniform(fewcast_stream *stream);
double fewcast_stream_normal(fewcast_stream *stream);

#endif
