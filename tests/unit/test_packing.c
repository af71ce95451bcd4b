#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/random.h"
#include "helpers/check.h"
#include "result/packing.h"

/* The buffers have their exact sizes, so that the sanitizer sees a stray access. */
static size_t round_trip(const uint32_t *record, size_t episodes, size_t words, size_t step_words) {
    size_t bytes = episodes * words * sizeof *record;
    fewcast_record_shape shape = {bytes, episodes, step_words};
    char *packed = malloc(bytes);
    char *unpacked = malloc(bytes);
    size_t size = fewcast_pack_record(record, shape, packed);
    assert_true(size <= bytes);
    assert_true(fewcast_unpack_record(packed, size, shape, unpacked));
    assert_memory_equal(unpacked, record, bytes);
    for (size_t cut = 0; cut < size && size < bytes; cut += 1 + cut / 8)
        assert_false(fewcast_unpack_record(packed, cut, shape, unpacked));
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
                round_trip(record, episodes, words, 1 + episodes % 3);
            }
}

static void only_the_bits_that_differ_are_kept(void **state) {
    (void)state;
    enum { EPISODES = 64, WORDS = 6 };
    float values[EPISODES][WORDS];
    for (size_t i = 0; i < EPISODES; i++) {
        values[i][0] = 0.5F + (float)i / (2 * EPISODES);
        values[i][1] = 25;
        values[i][2] = values[i][5] = NAN;
        values[i][3] = values[i][0] + (i % 2 ? -0x1p-20F : 0x1p-21F);
        values[i][4] = 30;
    }
    uint32_t record[EPISODES * WORDS];
    memcpy(record, values, sizeof record);
    /* The first accuracy spans 23 bits, and its change 24 units of the last place. */
    assert_int_equal(round_trip(record, EPISODES, WORDS, 3),
                     (WORDS * 38 + (23 + 5) * EPISODES + 31) / 32 * 4);
    assert_int_equal(round_trip(record, 1, WORDS, 3), WORDS * 4);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_width_and_shape_comes_back_whole),
        cmocka_unit_test(only_the_bits_that_differ_are_kept),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
