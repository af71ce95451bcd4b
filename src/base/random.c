#include "base/random.h"

#include <Random123/philox.h>
#include <assert.h>
#include <math.h>
#include <string.h>

/* Branches and draws use different keys, so that no branch repeats a draw. */
enum { BRANCH_KEY = 0x5bd1e995 };

static philox4x32_ctr_t encrypt(const fewcast_stream *stream, uint64_t counter, uint32_t tweak) {
    philox4x32_ctr_t input = {
        {(uint32_t)counter, (uint32_t)(counter >> 32U), stream->path[0], stream->path[1]}};
    philox4x32_key_t key = {{stream->key[0] ^ tweak, stream->key[1]}};
    return philox4x32(input, key);
}

fewcast_stream fewcast_stream_of_seed(uint64_t seed) {
    return (fewcast_stream){.path = {(uint32_t)seed, (uint32_t)(seed >> 32U)}};
}

fewcast_stream fewcast_stream_branch(const fewcast_stream *parent, uint64_t branch) {
    philox4x32_ctr_t mixed = encrypt(parent, branch, BRANCH_KEY);
    return (fewcast_stream){.key = {mixed.v[0], mixed.v[1]}, .path = {mixed.v[2], mixed.v[3]}};
}

uint32_t fewcast_stream_bits(fewcast_stream *stream) {
    if (stream->position % 4 == 0) {
        philox4x32_ctr_t block = encrypt(stream, stream->position / 4, 0);
        memcpy(stream->words, block.v, sizeof stream->words);
    }
    return stream->words[stream->position++ % 4];
}

/* Lemire's multiply-and-reject (ACM TOMACS 29, 2019). */
uint32_t fewcast_stream_below(fewcast_stream *stream, uint32_t bound) {
    assert(bound > 0);
    uint64_t product = (uint64_t)fewcast_stream_bits(stream) * bound;
    if ((uint32_t)product < bound) {
        uint32_t rejected = (0U - bound) % bound;
        while ((uint32_t)product < rejected)
            product = (uint64_t)fewcast_stream_bits(stream) * bound;
    }
    return (uint32_t)(product >> 32U);
}

double fewcast_stream_uniform(fewcast_stream *stream) {
    uint64_t high = fewcast_stream_bits(stream);
    uint64_t bits = (high << 20U) | (fewcast_stream_bits(stream) >> 12U);
    return ((double)bits + 0.5) * 0x1p-52;
}

double fewcast_stream_normal(fewcast_stream *stream) {
    double radius = sqrt(-2 * log(fewcast_stream_uniform(stream)));
    return radius * cos(2 * M_PI * fewcast_stream_uniform(stream));
}
