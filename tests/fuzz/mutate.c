/* Runs a harness without libFuzzer: on each file named, and on seeded mutations of it. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/random.h"
#include "harness.h"

enum { LARGEST = 1 << 16, MUTATIONS = 400, MOST_EDITS = 4 };

static size_t edit(uint8_t *data, size_t size, fewcast_stream *stream) {
    static const uint8_t SPECIAL[] = {0, 1, 0x7F, 0x80, 0xFF, '\n', '"', ',', '[', '-', '9', ' '};
    size_t at = fewcast_stream_below(stream, (uint32_t)size);
    size_t span = fewcast_stream_below(stream, (uint32_t)(size - at)) % 16;
    switch (fewcast_stream_below(stream, 8)) {
    case 0:
        return at;
    case 1:
        memmove(data + at, data + at + span, size - at - span);
        return size - span;
    case 2:
        memmove(data + at, data + fewcast_stream_below(stream, (uint32_t)(size - span)), span);
        return size;
    case 3:
        memset(data + at, 0xFF, span);
        return size;
    case 4:
    case 5:
        data[at] = SPECIAL[fewcast_stream_below(stream, sizeof SPECIAL)];
        return size;
    default:
        data[at] ^= (uint8_t)(1U << fewcast_stream_below(stream, 8));
        return size;
    }
}

int main(int count, char **paths) {
    static uint8_t seed[LARGEST];
    static uint8_t data[LARGEST];
    fuzz_require(count > 1, "there are seed files");
    for (int i = 1; i < count; i++) {
        FILE *file = fopen(paths[i], "rb");
        if (!file) return EXIT_FAILURE;
        size_t size = fread(seed, 1, sizeof seed, file);
        (void)fclose(file);
        (void)fprintf(stderr, "%s\n", paths[i]);
        (void)LLVMFuzzerTestOneInput(seed, size);
        fewcast_stream stream = fewcast_stream_of_seed(size);
        for (int trial = 0; trial < MUTATIONS; trial++) {
            size_t length = size;
            memcpy(data, seed, size);
            for (int edits = 0; edits <= trial % MOST_EDITS && length > 0; edits++)
                length = edit(data, length, &stream);
            (void)LLVMFuzzerTestOneInput(data, length);
        }
    }
    return EXIT_SUCCESS;
}
