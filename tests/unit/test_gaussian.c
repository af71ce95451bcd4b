/* The Gaussian estimators against closed forms and invariances. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "estimate/gaussian/method.h"
#include "helpers/check.h"
#include "helpers/pools.h"
#include "numerics/score.h"

enum { DRAWS = 1000000 };

static const char *const SCALE_FREE[] = {"naive-full", "paper-shared",        "paper-isotropic",
                                         "paper-full", "projected-isotropic", "projected-full",
                                         "loo",        "loo-single"};
enum { SCALE_FREE_COUNT = sizeof SCALE_FREE / sizeof *SCALE_FREE };

static void two_classes_give_the_closed_form(void **state) {
    (void)state;
    /* Means (0, 0) and (3, 0); variances 1 and 4 along the axis, and 3 across it. */
    const float values[] = {-1, 1, 0, -2, 1, 1, 1, 1, 3, -2, 5, 1};
    fewcast_bank *bank = gaussian_test_bank(2, 3, 2, 1, 0);
    memcpy(bank->values, values, sizeof values);
    fewcast_pool *pool = test_pool(bank);
    double unbiased = 9 - (1 + 3) / 3.0 - (4 + 3) / 3.0;
    const struct {
        const char *name;
        double squared, first, second;
    } cases[] = {
        {"naive-identity", 9, 1, 1},
        {"naive-shared", 9, 2.5, 2.5},
        {"paper-isotropic", unbiased, 1, 4},
        {"paper", unbiased, 1, 4},
        {"projected-shared", unbiased * unbiased / 9, 2.5, 2.5},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        double expected = fewcast_normal_cdf(sqrt(cases[i].squared / cases[i].first) / 2) / 2 +
                          fewcast_normal_cdf(sqrt(cases[i].squared / cases[i].second) / 2) / 2;
        assert_near(estimate_on_pool(pool, cases[i].name, 100, 0), expected, 1e-9);
    }
    fewcast_pool_free(pool);
}

static void lemma_one_removes_the_bias_of_the_squared_distance(void **state) {
    (void)state;
    skip_when_sanitized();
    enum { SHOTS = 4, WIDTH = 30, TRIALS = 3000 };
    const double gap = 9;
    fewcast_moments naive = {0};
    fewcast_moments corrected = {0};
    for (uint64_t trial = 0; trial < TRIALS; trial++) {
        fewcast_bank *bank = gaussian_test_bank(2, SHOTS, WIDTH, 0, trial);
        for (size_t row = 0; row < SHOTS; row++)
            bank->values[row * WIDTH] += (float)gap;
        fewcast_pool *pool = test_pool(bank);
        fewcast_error err;
        fewcast_arena arena = {0};
        fewcast_episode episode;
        fewcast_support support;
        assert_ok(fewcast_episode_of_pool(pool, 0, &arena, &episode, &err), err);
        const fewcast_support_set set = fewcast_support_set_of(pool, &episode);
        assert_ok(fewcast_support_from_rows(&set, 0, &arena, &support, &err), err);
        double unit = pool->scale * pool->scale;
        double noise = (support.traces[0] + support.traces[1]) / SHOTS;
        fewcast_moments_add(&naive, support.distances[1] / unit);
        fewcast_moments_add(
            &corrected,
            fewcast_corrected_distance(FEWCAST_DISTANCE_PAPER, support.distances[1], noise) / unit);
        fewcast_arena_free(&arena);
        fewcast_pool_free(pool);
    }
    assert_near(naive.mean, gap * gap + 2.0 * WIDTH / SHOTS,
                2 * fewcast_moments_ci95(&naive, false));
    assert_near(corrected.mean, gap * gap, 2 * fewcast_moments_ci95(&corrected, false));
}

static void rotate(fewcast_bank *bank) {
    size_t width = bank->dimensions;
    for (size_t row = 0; row < bank->rows; row++)
        for (size_t j = 0; j < 3 * width; j++) {
            float *a = &bank->values[row * width + j % width];
            float *b = &bank->values[row * width + (j + 1) % width];
            double first = *a;
            *a = (float)(cos((double)j) * first - sin((double)j) * *b);
            *b = (float)(sin((double)j) * first + cos((double)j) * *b);
        }
}

static void shift(fewcast_bank *bank) {
    bank->offset = fewcast_alloc(bank->dimensions, sizeof(double));
    for (size_t j = 0; j < bank->dimensions; j++)
        bank->offset[j] = 1e4 + (double)j / 7;
}

static void shrink(fewcast_bank *bank) {
    for (size_t i = 0; i < bank->rows * bank->dimensions; i++)
        bank->values[i] *= 1e-25F;
}

static void enlarge(fewcast_bank *bank) {
    for (size_t i = 0; i < bank->rows * bank->dimensions; i++)
        bank->values[i] *= 1e25F;
}

static void reverse_classes(fewcast_bank *bank) {
    for (size_t row = 0; row < bank->rows; row++)
        bank->labels[row] = (uint32_t)bank->classes - 1 - bank->labels[row];
}

static void check_invariances(size_t ways, size_t shots, size_t dimensions) {
    void (*const changes[])(fewcast_bank *) = {rotate, shift, shrink, enlarge, reverse_classes};
    fewcast_pool *plain = test_pool(gaussian_test_bank(ways, shots, dimensions, 0.6, 7));
    for (size_t e = 0; e < SCALE_FREE_COUNT; e++) {
        double expected = estimate_on_pool(plain, SCALE_FREE[e], DRAWS, 1);
        assert_true(expected > 0.1 && expected < 0.99);
        for (size_t i = 0; i < sizeof changes / sizeof *changes; i++) {
            fewcast_bank *bank = gaussian_test_bank(ways, shots, dimensions, 0.6, 7);
            changes[i](bank);
            fewcast_pool *changed = test_pool(bank);
            /* Four deviations of the difference between two runs of 5 million plain draws. */
            assert_near(estimate_on_pool(changed, SCALE_FREE[e], DRAWS, 1), expected, 0.0013);
            fewcast_pool_free(changed);
        }
    }
    fewcast_pool_free(plain);
}

static void estimates_ignore_rotation_shift_scale_and_class_order(void **state) {
    (void)state;
    skip_when_sanitized();
    check_invariances(5, 3, 12);
    check_invariances(7, 9, 4);
}

static void classes_without_spread_are_always_told_apart(void **state) {
    (void)state;
    fewcast_bank *bank = gaussian_test_bank(6, 3, 8, 1, 0);
    for (size_t row = 0; row < bank->rows; row++)
        for (size_t j = 0; j < bank->dimensions; j++)
            bank->values[row * bank->dimensions + j] =
                -0.13725701F * (float)(1 + bank->labels[row]);
    fewcast_pool *pool = test_pool(bank);
    for (size_t e = 0; e < SCALE_FREE_COUNT; e++)
        assert_near(estimate_on_pool(pool, SCALE_FREE[e], 1000, 0), 1, 1e-12);
    fewcast_pool_free(pool);
}

static void twin_classes_share_their_score(void **state) {
    (void)state;
    enum { SHOTS = 4, WIDTH = 10 };
    fewcast_bank *bank = gaussian_test_bank(3, SHOTS, WIDTH, 100, 0);
    memcpy(bank->values + SHOTS * WIDTH, bank->values, sizeof(float) * SHOTS * WIDTH);
    fewcast_pool *pool = test_pool(bank);
    for (size_t e = 0; e + 1 < SCALE_FREE_COUNT; e++)
        assert_near(estimate_on_pool(pool, SCALE_FREE[e], 1000, 0), 2.0 / 3, 1e-9);
    fewcast_pool_free(pool);
}

static void equal_means_give_chance_and_one_shot_gives_nothing(void **state) {
    (void)state;
    fewcast_bank *bank = gaussian_test_bank(4, 2, 1, 0, 0);
    for (size_t row = 0; row < bank->rows; row++)
        bank->values[row] = row % 2 ? 1.0F : -1.0F;
    fewcast_pool *equal = test_pool(bank);
    fewcast_pool *single = test_pool(gaussian_test_bank(4, 1, 5, 1, 0));
    assert_near(estimate_on_pool(equal, "paper-full", 1000, 0), 0.25, 1e-12);
    assert_near(estimate_on_pool(equal, "naive-identity", 1000, 0), 0.25, 1e-12);
    assert_true(isnan(estimate_on_pool(single, "naive-identity", 1000, 0)));
    for (size_t e = 0; e < SCALE_FREE_COUNT; e++)
        assert_true(isnan(estimate_on_pool(single, SCALE_FREE[e], 1000, 0)));
    fewcast_pool_free(equal);
    fewcast_pool_free(single);
}

static void names_are_checked(void **state) {
    (void)state;
    fewcast_error err;
    fewcast_estimators list = {0};
    assert_ok(fewcast_estimators_parse("Paper, loo+cal,paper", &list, &err), err);
    assert_int_equal(list.count, 2);
    assert_string_equal(list.items[1].name, "loo+cal");
    assert_true(list.items[1].less_bias && list.items[1].needs_calibration);
    assert_refused(fewcast_estimators_parse("papr", &list, &err), err, "did you mean 'paper'");
    assert_refused(fewcast_estimators_parse("db+cal", &list, &err), err, "calibrated already");
    assert_refused(fewcast_estimators_parse(" ,", &list, &err), err, "empty");
    free(list.items);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(two_classes_give_the_closed_form),
        cmocka_unit_test(lemma_one_removes_the_bias_of_the_squared_distance),
        cmocka_unit_test(estimates_ignore_rotation_shift_scale_and_class_order),
        cmocka_unit_test(classes_without_spread_are_always_told_apart),
        cmocka_unit_test(twin_classes_share_their_score),
        cmocka_unit_test(equal_means_give_chance_and_one_shot_gives_nothing),
        cmocka_unit_test(names_are_checked),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
