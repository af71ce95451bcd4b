#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/random.h"
#include "helpers/check.h"
#include "store/packing.h"

/* The buffers have their exact sizes, so that the sanitizer sees a stray access. */
static size_t round_trip(const uint32_t *record, size_t episodes, size_t words) {
    size_t bytes = episodes * words * sizeof *record;
    char *packed = malloc(bytes);
    char *unpacked = malloc(bytes);
    size_t size = fewcast_pack_record(record, bytes, episodes, packed);
    assert_true(size <= bytes);
    assert_true(fewcast_unpack_record(packed, size, episodes, unpacked, bytes));
    assert_memory_equal(unpacked, record, bytes);
    for (size_t cut = 0; cut < size && size < bytes; cut += 1 + cut / 8)
        assert_false(fewcast_unpack_record(packed, cut, episodes, unpacked, bytes));
    free(packed);
    free(unpacked);
    return size;
}

static void every_width_and_shape_comes_back_whole(void **state) {
    (void)state;
    enum { MOST_EPISODES = 40, MOST_WORDS = 3 };
    fewcast_stream stream = fewcast_stream_of_seed(1);
    uint32_t record[MOST_EPISODES * MOST_WORDS];
    for (unsigned width = 0; width <= 32; width++)
        for (size_t episodes = 1; episodes <= MOST_EPISODES; episodes++)
            for (size_t words = 1; words <= MOST_WORDS; words++) {
                for (size_t i = 0; i < episodes * words; i++)
                    record[i] =
                        77 + (uint32_t)((uint64_t)fewcast_stream_bits(&stream) >> (32 - width));
                round_trip(record, episodes, words);
            }
}

static void accuracies_take_23_bits_and_constants_none(void **state) {
    (void)state;
    enum { EPISODES = 64 };
    float values[EPISODES][3];
    for (size_t i = 0; i < EPISODES; i++) {
        values[i][0] = 0.5F + (float)i / (2 * EPISODES);
        values[i][1] = 25;
        values[i][2] = NAN;
    }
    uint32_t record[EPISODES * 3];
    memcpy(record, values, sizeof record);
    assert_int_equal(round_trip(record, EPISODES, 3), (3 * 38 + 23 * EPISODES + 31) / 32 * 4);
    assert_int_equal(round_trip(record, 1, 3), 12);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_width_and_shape_comes_back_whole),
        cmocka_unit_test(accuracies_take_23_bits_and_constants_none),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
