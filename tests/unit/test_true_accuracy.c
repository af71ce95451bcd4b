/* True accuracy and leave-one-out of nearest class mean: every shortcut against a naive version. */
#include <math.h>
#include <stdlib.h>

#include "base/memory.h"
#include "classify/evaluate.h"
#include "classify/table.h"
#include "data/sampler.h"
#include "helpers/check.h"
#include "helpers/pools.h"

enum { CLASSES = 7, ROWS = 60, DIMENSIONS = 40, WAYS = 6, EPISODES = 4 };
static uint32_t shots[] = {1, 2, 4, 8};
enum { STEPS = sizeof shots / sizeof *shots };

typedef struct {
    fewcast_pool *pool;
    fewcast_gram gram;
    float lengths[CLASSES * ROWS];
    fewcast_arena arena;
    fewcast_episode episode;
    fewcast_support_set set;
} fixture;

/* The features below are small whole numbers, so these sums are exact and ties are seen. */
static size_t naive_label(const fewcast_support_set *set, size_t step, uint32_t row) {
    size_t best = 0;
    long double least = INFINITY;
    for (size_t c = 0; c < set->ways; c++) {
        long double count = fewcast_shots_at(set, step)[c];
        long double squared = 0;
        for (size_t j = 0; j < DIMENSIONS; j++) {
            long double gap = 0;
            for (size_t i = 0; i < count; i++)
                gap +=
                    (long double)fewcast_vector(&set->vectors, row)[j] - fewcast_shot(set, c, i)[j];
            squared += gap * gap;
        }
        if (squared / (count * count) < least) {
            least = squared / (count * count);
            best = c;
        }
    }
    return best;
}

static fewcast_classifier without_shortcuts(void) {
    fewcast_classifier plain = *fewcast_default_classifier();
    plain.count_correct = NULL;
    plain.hold_out = NULL;
    return plain;
}

static void check_counts(fixture *f, const fewcast_classifier *classifier, bool from_gram) {
    fewcast_error err;
    const fewcast_episode *episode = &f->episode;
    fewcast_count_request request = {.pool = f->pool,
                                     .episode = episode,
                                     .steps = STEPS,
                                     .gram = from_gram ? &f->gram : NULL,
                                     .lengths = f->lengths};
    double correct[STEPS][WAYS] = {{0}};
    uint32_t unconverged[STEPS] = {0};
    /* In two parts, as two ranks would count. */
    for (size_t part = 0; part < 2; part++) {
        request.first_class = part == 0 ? 0 : 2;
        request.end_class = part == 0 ? 2 : WAYS;
        assert_ok(fewcast_count_correct_each(classifier, 1, &request, correct[0], unconverged,
                                             &f->arena, &err),
                  err);
    }
    for (size_t step = 0; step < STEPS; step++)
        for (size_t c = 0; c < WAYS; c++) {
            double expected = 0;
            for (size_t q = episode->query_start[c]; q < episode->query_start[c + 1]; q++)
                expected += naive_label(&f->set, step, episode->queries[q]) == c;
            assert_near(correct[step][c], expected, 0);
        }
}

static void check_folds(fixture *f, const fewcast_support *support, fewcast_folds folds) {
    fewcast_error err;
    fewcast_classifier plain = without_shortcuts();
    const fewcast_fit_request request = {
        .set = support->set, .step = support->step, .gram = support->gram};
    fewcast_held_out expected;
    double found[WAYS];
    assert_ok(fewcast_hold_out_scores(&plain, &request, folds, &f->arena, &expected, &err), err);
    assert_ok(
        fewcast_hold_out(fewcast_default_classifier(), support, folds, found, &f->arena, &err),
        err);
    for (size_t c = 0; c < WAYS; c++) {
        assert_int_equal(isnan(found[c]) != 0, support->shots[c] == 1);
        if (support->shots[c] > 1) assert_near(found[c], expected.shares[c], 0);
    }
}

static void check_held_out(fixture *f) {
    fewcast_error err;
    size_t rows = f->set.start[WAYS];
    float *gram = fewcast_arena_take(&f->arena, rows * rows, sizeof *gram);
    fewcast_multiply_shots(&f->set, gram);
    fewcast_nested_support nested;
    assert_ok(fewcast_nested_support_init(&nested, &f->set, gram, &f->arena, &err), err);
    for (size_t step = 0; step < STEPS; step++) {
        fewcast_support supports[2];
        assert_ok(fewcast_support_from_rows(&f->set, step, &f->arena, &supports[0], &err), err);
        assert_ok(fewcast_nested_support_at(&nested, step, &f->arena, &supports[1], &err), err);
        for (size_t i = 0; i < 2; i++) {
            check_folds(f, &supports[i], FEWCAST_FOLDS_BALANCED);
            check_folds(f, &supports[i], FEWCAST_FOLDS_SINGLE);
        }
    }
}

static void check_episodes(fixture *f, fewcast_sampler_kind kind) {
    fewcast_error err;
    fewcast_sampler sampler = {0};
    fewcast_sampling sampling = {.kind = kind, .shots = {shots, STEPS}, .reserve = 15};
    assert_ok(fewcast_sampler_init(&sampler, f->pool, &sampling, NULL, &err), err);
    fewcast_classifier plain = without_shortcuts();
    for (uint64_t number = 0; number < EPISODES; number++) {
        assert_ok(fewcast_sampler_draw(&sampler, WAYS, number, &f->arena, &f->episode, &err), err);
        f->set = fewcast_support_set_of(f->pool, &f->episode);
        fewcast_gram_fill(&f->gram, &f->episode);
        check_counts(f, fewcast_default_classifier(), false);
        check_counts(f, fewcast_default_classifier(), true);
        check_counts(f, &plain, false);
        check_held_out(f);
    }
    fewcast_sampler_clear(&sampler);
}

/* Rows are rounded multiples of `size`, and every other class is moved by `offset`. */
static void check_bank(double separation, float size, float offset) {
    fixture f = {.pool = test_pool(gaussian_test_bank(CLASSES, ROWS, DIMENSIONS, separation, 3))};
    for (size_t i = 0; i < (size_t)CLASSES * ROWS * DIMENSIONS; i++)
        f.pool->values[i] = roundf(f.pool->values[i] / (float)f.pool->scale * size) +
                            offset * (float)(i / ROWS / DIMENSIONS % 2);
    fewcast_row_lengths(f.pool, f.lengths);
    void *memory = fewcast_alloc_aligned(fewcast_gram_bytes(f.pool), 1);
    fewcast_gram_memory_init(f.pool, memory);
    assert_true(fewcast_gram_open(&f.gram, f.pool, memory));
    check_episodes(&f, FEWCAST_SAMPLER_UNIFORM);
    check_episodes(&f, FEWCAST_SAMPLER_UNEVEN);
    fewcast_gram_close(&f.gram);
    free(memory);
    fewcast_arena_free(&f.arena);
    fewcast_pool_free(f.pool);
}

static void ordinary_classes_are_counted_exactly(void **state) {
    (void)state;
    check_bank(0.4, 100, 0);
}

static void a_tie_goes_to_the_first_class(void **state) {
    (void)state;
    check_bank(0.3, 0.3F, 0);
    check_bank(0.3, 0, 0);
}

static void margins_that_single_precision_loses_are_counted_exactly(void **state) {
    (void)state;
    check_bank(0.3, 2, 4096);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ordinary_classes_are_counted_exactly),
        cmocka_unit_test(a_tie_goes_to_the_first_class),
        cmocka_unit_test(margins_that_single_precision_loses_are_counted_exactly),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
