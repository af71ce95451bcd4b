/* For each word of an episode, a stream of bits holds its least value over the episodes (32 bits),
 * the width of the largest excess over that (6 bits), and each episode's excess. The stream fills
 * 32-bit words from their low end. */
#include "store/packing.h"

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

size_t fewcast_pack_record(const void *record, size_t bytes, size_t episodes, void *packed) {
    size_t stride = bytes / episodes;
    bit_stream stream = {.end = bytes - WORD};
    for (size_t column = 0; column < stride; column += WORD) {
        uint32_t least = UINT32_MAX;
        uint32_t most = 0;
        for (size_t place = column; place < bytes; place += stride) {
            uint32_t word = word_at(record, place);
            least = word < least ? word : least;
            most = word > most ? word : most;
        }
        unsigned width = most > least ? WORD_BITS - (unsigned)__builtin_clz(most - least) : 0;
        if (!has_room(&stream, stream.held_bits + WORD_BITS + WIDTH_BITS + episodes * width, 0)) {
            memcpy(packed, record, bytes);
            return bytes;
        }
        put_bits(&stream, packed, least, WORD_BITS);
        put_bits(&stream, packed, width, WIDTH_BITS);
        for (size_t place = column; place < bytes; place += stride)
            put_bits(&stream, packed, word_at(record, place) - least, width);
    }
    put_bits(&stream, packed, 0, WORD_BITS - 1);
    return stream.place;
}

bool fewcast_unpack_record(const void *packed, size_t packed_bytes, size_t episodes, void *record,
                           size_t bytes) {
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
        for (size_t place = column; place < bytes; place += stride)
            set_word(record, place, least + take_bits(&stream, packed, width));
    }
    return stream.place == packed_bytes;
}
