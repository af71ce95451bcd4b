/* A word's change is its signed difference from the word one step before it; the first `step_words`
 * of an episode change from 0. For each word of an episode in turn, a stream of bits holds its
 * least change over the episodes (32 bits), the width of the largest excess over that (6 bits), and
 * each episode's excess. The stream fills 32-bit words from their low end. */
#include "result/packing.h"

#include <stdint.h>
#include <string.h>

enum { WORD = sizeof(uint32_t), WORD_BITS = 32, WIDTH_BITS = 6 };

typedef struct bit_stream {
    size_t place, end; /* bytes */
    uint64_t held;
    unsigned held_bits;
} bit_stream;

static inline uint32_t word_at(const void *memory, size_t place) {
    uint32_t word = 0;
    memcpy(&word, (const char *)memory + place, WORD);
    return word;
}

static inline void set_word(void *memory, size_t place, uint32_t word) {
    memcpy((char *)memory + place, &word, WORD);
}

static bool has_room(const bit_stream *stream, size_t bits, size_t bits_held) {
    return bits <= (stream->end - stream->place) / WORD * WORD_BITS + bits_held;
}

static inline void put_bits(bit_stream *stream, void *packed, uint32_t value, unsigned width) {
    stream->held |= (uint64_t)value << stream->held_bits;
    stream->held_bits += width;
    if (stream->held_bits < WORD_BITS) return;
    set_word(packed, stream->place, (uint32_t)stream->held);
    stream->place += WORD;
    stream->held >>= WORD_BITS;
    stream->held_bits -= WORD_BITS;
}

static inline uint32_t take_bits(bit_stream *stream, const void *packed, unsigned width) {
    if (stream->held_bits < width) {
        stream->held |= (uint64_t)word_at(packed, stream->place) << stream->held_bits;
        stream->place += WORD;
        stream->held_bits += WORD_BITS;
    }
    uint32_t value = (uint32_t)(stream->held & ((UINT64_C(1) << width) - 1));
    stream->held >>= width;
    stream->held_bits -= width;
    return value;
}

static inline uint32_t word_before(const void *record, size_t place, size_t lag) {
    return lag > 0 ? word_at(record, place - lag) : 0;
}

static size_t lag_of(fewcast_record_shape shape, size_t column) {
    return column >= shape.step_words * WORD ? shape.step_words * WORD : 0;
}

size_t fewcast_pack_record(const void *record, fewcast_record_shape shape, void *packed) {
    size_t bytes = shape.bytes;
    size_t episodes = shape.episodes;
    size_t stride = bytes / episodes;
    bit_stream stream = {.end = bytes - WORD};
    for (size_t column = 0; column < stride; column += WORD) {
        size_t lag = lag_of(shape, column);
        int32_t lowest = INT32_MAX;
        int32_t highest = INT32_MIN;
        for (size_t place = column; place < bytes; place += stride) {
            int32_t change = (int32_t)(word_at(record, place) - word_before(record, place, lag));
            lowest = change < lowest ? change : lowest;
            highest = change > highest ? change : highest;
        }
        uint32_t least = (uint32_t)lowest;
        uint32_t range = (uint32_t)highest - least;
        unsigned width = range > 0 ? WORD_BITS - (unsigned)__builtin_clz(range) : 0;
        if (!has_room(&stream, stream.held_bits + WORD_BITS + WIDTH_BITS + episodes * width, 0)) {
            memcpy(packed, record, bytes);
            return bytes;
        }
        put_bits(&stream, packed, least, WORD_BITS);
        put_bits(&stream, packed, width, WIDTH_BITS);
        for (size_t place = column; place < bytes; place += stride)
            put_bits(&stream, packed,
                     word_at(record, place) - word_before(record, place, lag) - least, width);
    }
    put_bits(&stream, packed, 0, WORD_BITS - 1);
    return stream.place;
}

bool fewcast_unpack_record(const void *packed, size_t packed_bytes, fewcast_record_shape shape,
                           void *record) {
    size_t bytes = shape.bytes;
    size_t episodes = shape.episodes;
    if (packed_bytes == bytes) {
        memcpy(record, packed, bytes);
        return true;
    }
    size_t stride = bytes / episodes;
    bit_stream stream = {.end = packed_bytes};
    for (size_t column = 0; column < stride; column += WORD) {
        if (!has_room(&stream, WORD_BITS + WIDTH_BITS, stream.held_bits)) return false;
        uint32_t least = take_bits(&stream, packed, WORD_BITS);
        unsigned width = take_bits(&stream, packed, WIDTH_BITS);
        if (width > WORD_BITS || !has_room(&stream, episodes * width, stream.held_bits))
            return false;
        size_t lag = lag_of(shape, column);
        for (size_t place = column; place < bytes; place += stride)
            set_word(record, place,
                     word_before(record, place, lag) + least + take_bits(&stream, packed, width));
    }
    return stream.place == packed_bytes;
}
