/* What the samplers promise. */
#include <math.h>
#include <string.h>

#include "data/sampler.h"
#include "helpers/check.h"
#include "helpers/pools.h"

enum { CLASSES = 12, SIZE = 60, ROWS = CLASSES * SIZE };

typedef struct {
    fewcast_pool *pool;
    fewcast_sampler sampler;
    fewcast_arena arena;
} fixture;

static int set_up(void **state) {
    static fixture shared;
    shared = (fixture){.pool = test_pool(gaussian_test_bank(CLASSES, SIZE, 2, 1, 0))};
    *state = &shared;
    return 0;
}

static int tear_down(void **state) {
    fixture *f = *state;
    fewcast_sampler_clear(&f->sampler);
    fewcast_arena_free(&f->arena);
    fewcast_pool_free(f->pool);
    return 0;
}

static void use(fixture *f, fewcast_sampling sampling) {
    fewcast_error err;
    fewcast_sampler_clear(&f->sampler);
    assert_ok(fewcast_sampler_init(&f->sampler, f->pool, &sampling, NULL, &err), err);
}

static fewcast_episode draw(fixture *f, size_t ways, uint64_t number) {
    fewcast_error err;
    fewcast_episode episode;
    assert_ok(fewcast_sampler_draw(&f->sampler, ways, number, &f->arena, &episode, &err), err);
    return episode;
}

/* Adds the episode's rows to `uses`, and checks that each belongs to its class. */
static void count_rows(const fewcast_episode *episode, unsigned *uses) {
    for (size_t c = 0; c < episode->ways; c++) {
        assert_true(c == 0 || episode->classes[c - 1] < episode->classes[c]);
        for (size_t i = episode->support_start[c]; i < episode->support_start[c + 1]; i++) {
            assert_int_equal(episode->support[i] / SIZE, episode->classes[c]);
            assert_int_equal(++uses[episode->support[i]], 1);
        }
        for (size_t i = episode->query_start[c]; i < episode->query_start[c + 1]; i++) {
            assert_int_equal(episode->queries[i] / SIZE, episode->classes[c]);
            assert_int_equal(++uses[episode->queries[i]], 1);
        }
    }
}

static uint32_t few[] = {2, 5};
static uint32_t more[] = {1, 3, 9};

static void every_row_is_as_likely_to_be_a_shot(void **state) {
    enum { EPISODES = 6000 };
    fixture *f = *state;
    use(f, (fewcast_sampling){.shots = {few, 2}, .reserve = 7});
    double shots[ROWS] = {0};
    for (uint64_t number = 0; number < EPISODES; number++) {
        fewcast_episode episode = draw(f, 4, number);
        unsigned uses[ROWS] = {0};
        count_rows(&episode, uses);
        assert_int_equal(episode.query_start[4], 4 * (SIZE - 7));
        for (size_t i = 0; i < episode.support_start[4]; i++)
            shots[episode.support[i]]++;
        fewcast_arena_rewind(&f->arena, (fewcast_arena_mark){0});
    }
    double expected = EPISODES * 4.0 * 5 / ROWS;
    for (size_t row = 0; row < ROWS; row++)
        assert_near(shots[row], expected, 4.5 * sqrt(expected));
}

static void other_shots_and_queries_keep_the_same_shuffle(void **state) {
    fixture *f = *state;
    use(f, (fewcast_sampling){.seed = 3, .shots = {few, 2}, .reserve = 5});
    fewcast_episode small = draw(f, 5, 1000000000000);
    use(f, (fewcast_sampling){.seed = 3, .shots = {more, 3}, .reserve = 20, .queries = 4});
    fewcast_episode large = draw(f, 5, 1000000000000);
    assert_memory_equal(small.classes, large.classes, 5 * sizeof(uint32_t));
    for (size_t c = 0; c < 5; c++)
        assert_memory_equal(small.support + 5 * c, large.support + 9 * c, 5 * sizeof(uint32_t));
    assert_int_equal(large.query_start[5], 20);
}

/* Stored results name their episodes by seed and number, so these may never change. */
static void episodes_stay_the_same_in_every_release(void **state) {
    fixture *f = *state;
    use(f, (fewcast_sampling){.seed = 1, .shots = {few, 1}, .reserve = 2});
    fewcast_episode episode = draw(f, 3, 7);
    const uint32_t released[] = {304, 349, 532, 494, 568, 551};
    assert_memory_equal(episode.support, released, sizeof released);
}

static void uneven_shots_keep_their_total_and_stay_nested(void **state) {
    fixture *f = *state;
    use(f, (fewcast_sampling){.kind = FEWCAST_SAMPLER_UNEVEN, .shots = {more, 3}, .reserve = 17});
    bool seen[18] = {0};
    for (uint64_t number = 0; number < 200; number++) {
        fewcast_episode episode = draw(f, 5, number);
        for (size_t step = 0; step < 3; step++) {
            uint32_t total = 0;
            for (size_t c = 0; c < 5; c++) {
                uint32_t shots = episode.shots[step * 5 + c];
                assert_in_range(shots, step ? episode.shots[(step - 1) * 5 + c] : 1,
                                2 * more[step] - 1);
                total += shots;
                seen[shots] |= step == 2;
            }
            assert_int_equal(total, 5 * more[step]);
        }
    }
    for (size_t shots = 1; shots <= 17; shots++)
        assert_true(seen[shots]);
}

static void meta_dataset_episodes_keep_its_limits(void **state) {
    fixture *f = *state;
    use(f, (fewcast_sampling){.kind = FEWCAST_SAMPLER_META_DATASET});
    bool seen[CLASSES + 1] = {0};
    for (uint64_t number = 0; number < 300; number++) {
        fewcast_episode episode = draw(f, 0, number);
        unsigned uses[ROWS] = {0};
        count_rows(&episode, uses);
        assert_in_range(episode.ways, 5, CLASSES);
        assert_in_range(episode.support_start[episode.ways], episode.ways, 500);
        assert_int_equal(episode.query_start[episode.ways], 10 * episode.ways);
        for (size_t c = 0; c < episode.ways; c++)
            assert_in_range(episode.shots[c], 1, SIZE - 10);
        seen[episode.ways] = true;
    }
    assert_true(seen[5] && seen[CLASSES]);
}

static void disjoint_episodes_share_no_row(void **state) {
    fixture *f = *state;
    use(f, (fewcast_sampling){
               .kind = FEWCAST_SAMPLER_DISJOINT, .shots = {few, 2}, .reserve = 5, .queries = 6});
    fewcast_error err;
    uint64_t episodes = 0;
    assert_ok(fewcast_sampler_capacity(&f->sampler, 3, &episodes, &err), err);
    /* 12 classes of 5 portions, and at most two classes are left open. */
    assert_in_range(episodes, (60 - 2 * 5) / 3, 60 / 3);
    unsigned uses[ROWS] = {0};
    for (uint64_t number = 0; number < episodes; number++) {
        fewcast_episode episode = draw(f, 3, number);
        count_rows(&episode, uses);
    }
}

static void check_refused_list(fixture *f, uint32_t *entries, size_t count, const char *words) {
    fewcast_error err;
    fewcast_catalogue catalogue = {1, (uint64_t[]){0, count}, entries};
    fewcast_sampling sampling = {.kind = FEWCAST_SAMPLER_CATALOGUE, .catalogue = &catalogue};
    assert_refused(fewcast_sampler_init(&f->sampler, f->pool, &sampling, NULL, &err), err, words);
    fewcast_sampler_clear(&f->sampler);
}

static void listed_episodes_are_checked(void **state) {
    fixture *f = *state;
    check_refused_list(f, (uint32_t[]){0, ROWS}, 2, "rows are 0 to 719");
    check_refused_list(f, (uint32_t[]){0, 1}, 2, "1 class");
    check_refused_list(f, (uint32_t[]){0, SIZE, FEWCAST_QUERY_BIT}, 3, "row 0 twice");
    check_refused_list(f, (uint32_t[]){0, SIZE, FEWCAST_QUERY_BIT | 2 * SIZE}, 3, "no support row");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(every_row_is_as_likely_to_be_a_shot, set_up, tear_down),
        cmocka_unit_test_setup_teardown(other_shots_and_queries_keep_the_same_shuffle, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(episodes_stay_the_same_in_every_release, set_up, tear_down),
        cmocka_unit_test_setup_teardown(uneven_shots_keep_their_total_and_stay_nested, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(meta_dataset_episodes_keep_its_limits, set_up, tear_down),
        cmocka_unit_test_setup_teardown(disjoint_episodes_share_no_row, set_up, tear_down),
        cmocka_unit_test_setup_teardown(listed_episodes_are_checked, set_up, tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
