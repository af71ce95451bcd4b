/* The limits of the forecast's intervals, and the advice that rests on it. */
#include "helpers/check.h"

#include <math.h>

#include "estimate/fewcast/chance.h"
#include "estimate/fewcast/compare.h"
#include "estimate/fewcast/imbalance.h"
#include "helpers/forecasts.h"
#include "helpers/pools.h"

enum { WAYS = 5, WIDTH = 24 };

static void labels_without_meaning_are_near_chance(void **state) {
    (void)state;
    enum { DRAWS = 300 };
    const size_t sizes[][2] = {{2, 6}, {5, 2}, {5, 40}, {20, 3}};
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
        size_t ways = sizes[i][0];
        double passed = 0;
        for (uint64_t seed = 0; seed < DRAWS; seed++) {
            forecast_case s;
            open_case(&s, gaussian_test_bank(ways, sizes[i][1], WIDTH, 0, seed), "ncm", NULL);
            const fewcast_forecast *forecast = &s.forecast;
            passed += !forecast->near_chance;
            if (forecast->near_chance) {
                assert_true(forecast->estimate.low < 1 / (double)ways);
                assert_true(fewcast_curve_estimate(&forecast->curve, 99).low < 1 / (double)ways);
                assert_true(isnan(fewcast_advise_on_target(&forecast->curve, 0.6, NULL).shots));
            }
            close_case(&s);
        }
        /* Three standard deviations of the count. */
        assert_near(passed / DRAWS, FEWCAST_CHANCE_LEVEL, 0.052);
    }
}

static void a_weak_signal_is_told_from_chance(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < 20; seed++) {
        forecast_case s;
        open_case(&s, gaussian_test_bank(WAYS, 10, WIDTH, 0.3, seed), "ncm", NULL);
        assert_true(s.forecast.estimate.accuracy < 0.7 && !s.forecast.near_chance);
        close_case(&s);
    }
}

static void no_interval_is_narrower_than_the_count(void **state) {
    (void)state;
    forecast_case s;
    open_case(&s, gaussian_test_bank(WAYS, 20, WIDTH, 5, 1), "ncm", NULL);
    assert_true(s.forecast.estimate.accuracy > 0.995);
    assert_true(s.forecast.estimate.low < 0.9705 && s.forecast.estimate.low > 0.93);
    assert_true(fewcast_curve_estimate(&s.forecast.curve, INFINITY).low < 0.9705);
    close_case(&s);

    /* Four fifths of the accuracy rest on four shots. */
    const uint32_t shots[WAYS] = {200, 1, 1, 1, 1};
    open_case(&s, with_shots(gaussian_test_bank(WAYS, 200, WIDTH, 5, 1), shots), "ncm", NULL);
    assert_true(s.forecast.estimate.low < 0.62);
    close_case(&s);
}

static fewcast_bank *copied_bank(size_t shots, size_t copies, float noise) {
    fewcast_bank *source = gaussian_test_bank(WAYS, shots, WIDTH, 0.6, 4);
    fewcast_bank *bank = gaussian_test_bank(WAYS, shots * copies, WIDTH, 0, 5);
    for (size_t i = 0; i < bank->rows * WIDTH; i++)
        bank->values[i] =
            source->values[i / WIDTH / copies * WIDTH + i % WIDTH] + noise * bank->values[i];
    fewcast_bank_free(source);
    return bank;
}

static void near_copies_count_as_one(void **state) {
    (void)state;
    const size_t sizes[][2] = {{2, 3}, {5, 3}, {5, 30}, {100, 2}};
    const char *names[] = {"ncm", "knn"};
    for (size_t i = 0; i < 2 * sizeof sizes / sizeof *sizes; i++) {
        size_t shots = sizes[i / 2][0], copies = sizes[i / 2][1];
        forecast_case once, often;
        open_case(&once, copied_bank(shots, 1, 0), names[i % 2], NULL);
        open_case(&often, copied_bank(shots, copies, 0.02F), names[i % 2], NULL);
        assert_int_equal(once.forecast.copies.count, 0);
        assert_int_equal(often.forecast.copies.count, WAYS * shots * (copies - 1));
        for (size_t row = 0; row < WAYS * shots * copies; row++)
            assert_int_equal(often.forecast.copies.original[row] / copies, row / copies);
        assert_near(often.forecast.estimate.accuracy, once.forecast.estimate.accuracy, 0.03);
        assert_near(often.forecast.estimate.low, once.forecast.estimate.low, 0.03);
        close_case(&once);
        close_case(&often);
    }
}

static void copies_of_one_shot_a_class_widen_the_interval(void **state) {
    (void)state;
    forecast_case s;
    open_case(&s, copied_bank(1, 10, 0.02F), "ncm", NULL);
    assert_int_equal(s.forecast.copies.count, WAYS * 9);
    assert_true(s.forecast.estimate.low < 0.55);
    close_case(&s);
}

static void close_shots_in_few_dimensions_are_no_copies(void **state) {
    (void)state;
    for (size_t width = 1; width <= 8; width *= 2) {
        forecast_case s;
        open_case(&s, gaussian_test_bank(WAYS, 200, width, 1, 1), "ncm", NULL);
        assert_true(s.forecast.copies.count <= 10);
        close_case(&s);
    }
}

static void advice_comes_with_its_odds(void **state) {
    (void)state;
    forecast_case s;
    open_case(&s, gaussian_test_bank(WAYS, 5, WIDTH, 0.6, 3), "ncm", NULL);
    const fewcast_curve *curve = &s.forecast.curve;
    fewcast_estimate now = s.forecast.estimate, later = fewcast_curve_estimate(curve, 20);
    assert_near(fewcast_curve_estimate(curve, 5).low, now.low, 1e-12);
    assert_near(fewcast_curve_probability(curve, 0, now.low), 0.95, 1e-9);
    assert_near(fewcast_curve_probability(curve, 0, now.accuracy), 0.5, 1e-9);
    assert_near(fewcast_curve_probability(curve, 20, later.high), 0.05, 1e-9);

    double target = now.accuracy - 0.02;
    fewcast_target_advice advice = fewcast_advise_on_target(curve, target, NULL);
    assert_true(advice.probability > 0.5 && advice.probability < advice.ceiling_probability);
    assert_true(fewcast_curve_probability(curve, advice.shots, target) >= 0.8);
    assert_true(fewcast_curve_probability(curve, advice.shots - 1, target) < 0.8);
    assert_near(advice.labels_by_class, WAYS * (advice.shots - 5), 0);
    assert_true(advice.labels_at_random > advice.labels_by_class);
    assert_true(isinf(fewcast_advise_on_target(curve, 0.9999, NULL).labels_at_random));
    close_case(&s);
}

static void random_labels_follow_the_coupon_collector(void **state) {
    (void)state;
    uint32_t shots[100];
    double expected = 0;
    for (size_t c = 0; c < 100; c++) {
        shots[c] = 3;
        expected += 100.0 / (double)(c + 1);
    }
    assert_near(fewcast_labels_at_random(&(fewcast_curve){.ways = 100, .shots = shots}, 4, NULL),
                expected, 0.5);
    /* With one class short, the wait is that class's alone. */
    const fewcast_curve two = {.ways = 2, .shots = (uint32_t[]){3, 1000}};
    assert_near(fewcast_labels_at_random(&two, 10, (double[]){0.1, 0.9}), 70, 0);
    assert_near(fewcast_labels_at_random(&two, 503, (double[]){0.1, 0.9}), 5000, 1);
    assert_near(fewcast_labels_at_random(&two, 3, NULL), 0, 0);
    assert_true(isinf(fewcast_labels_at_random(&two, 10, (double[]){0, 1})));
}

static void a_wrong_label_is_the_only_suspect(void **state) {
    (void)state;
    enum { SHOTS = 8 };
    for (size_t wrong = 0; wrong < 2; wrong++) {
        fewcast_bank *bank = gaussian_test_bank(WAYS, SHOTS, WIDTH, 2, 2);
        if (wrong) copy_row(bank, SHOTS + 2, 3 * (size_t)SHOTS);
        forecast_case s;
        fewcast_error err;
        fewcast_suspect *suspects = NULL;
        size_t count = 0;
        open_case(&s, bank, "ncm", NULL);
        assert_ok(fewcast_find_suspects(&s.task, &suspects, &count, &err), err);
        assert_int_equal(count, wrong);
        if (wrong)
            assert_true(suspects->pool_row == SHOTS + 2 && suspects->labelled == 1 &&
                        suspects->likely == 3 && suspects->probability > 0.8);
        close_case(&s);
    }
}

/* The same items, with their noise grown by `factor`. */
static fewcast_bank *noisier_bank(size_t shots, float factor) {
    fewcast_bank *bank = gaussian_test_bank(WAYS, shots, WIDTH, 0.6, 7);
    fewcast_bank *noise = gaussian_test_bank(WAYS, shots, WIDTH, 0, 7);
    for (size_t i = 0; i < bank->rows * WIDTH; i++)
        bank->values[i] += (factor - 1) * noise->values[i];
    fewcast_bank_free(noise);
    return bank;
}

static void pairing_tells_encoders_apart_whose_intervals_overlap(void **state) {
    (void)state;
    forecast_case good, twin, worse, other_shots, one_shot;
    open_case(&good, noisier_bank(10, 1), "ncm", NULL);
    open_case(&twin, noisier_bank(10, 1), "ncm", NULL);
    open_case(&worse, noisier_bank(10, 1.15F), "ncm", NULL);
    open_case(&other_shots, noisier_bank(9, 1.15F), "ncm", NULL);
    open_case(&one_shot, noisier_bank(1, 1), "ncm", NULL);
    assert_true(worse.forecast.estimate.accuracy > good.forecast.estimate.low);
    fewcast_difference lead = fewcast_forecast_difference(&good.forecast, &worse.forecast);
    fewcast_difference back = fewcast_forecast_difference(&worse.forecast, &good.forecast);
    assert_true(lead.paired && lead.distinct && lead.probability > 0.9 && lead.high > lead.value);
    assert_true(back.distinct && back.high == -lead.low && back.value == -lead.value);
    assert_false(fewcast_forecast_difference(&good.forecast, &twin.forecast).distinct);
    assert_false(fewcast_forecast_difference(&good.forecast, &other_shots.forecast).paired);

    const fewcast_forecast *all[] = {&one_shot.forecast, &worse.forecast, &good.forecast,
                                     &twin.forecast};
    fewcast_difference leads[4];
    fewcast_recommendation choice = fewcast_recommend(all, 3, leads);
    assert_true(choice.best == 2 && choice.distinct);
    assert_true(isnan(leads[0].value) && leads[1].low == lead.low && leads[2].value == 0);
    choice = fewcast_recommend(all, 4, NULL);
    assert_true(choice.best == 2 && !choice.distinct);
    assert_int_equal(fewcast_recommend(all, 1, leads).best, 1);
    forecast_case *cases[] = {&good, &twin, &worse, &other_shots, &one_shot};
    for (size_t i = 0; i < sizeof cases / sizeof(forecast_case *); i++)
        close_case(cases[i]);
}

static double imbalance_of(size_t ways, uint32_t few, uint32_t many, float factor) {
    uint32_t shots[60];
    for (size_t c = 0; c < ways; c++)
        shots[c] = c % 2 ? few : many;
    forecast_case s;
    fewcast_error err;
    double loss = NAN;
    fewcast_bank *bank = scaled(gaussian_test_bank(ways, many, WIDTH, 2, 1), factor);
    open_case(&s, with_shots(bank, shots), "ncm", NULL);
    assert_ok(fewcast_imbalance_loss(&s.task, &loss, &err), err);
    close_case(&s);
    return loss;
}

static void the_loss_from_uneven_shots_is_found_in_large_tasks(void **state) {
    (void)state;
    assert_near(imbalance_of(WAYS, 8, 8, 0.01F), 0, 0);
    assert_true(imbalance_of(60, 3, 9, 0.03F) > 0.3);
    assert_true(imbalance_of(4, 500, 2000, 0.001F) > 0.3);
    /* So many shots outweigh the penalty, which the few that are fitted alone would not. */
    assert_true(imbalance_of(4, 5000, 20000, 0.005F) < FEWCAST_IMBALANCE_WARNING);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(labels_without_meaning_are_near_chance),
        cmocka_unit_test(a_weak_signal_is_told_from_chance),
        cmocka_unit_test(no_interval_is_narrower_than_the_count),
        cmocka_unit_test(near_copies_count_as_one),
        cmocka_unit_test(copies_of_one_shot_a_class_widen_the_interval),
        cmocka_unit_test(close_shots_in_few_dimensions_are_no_copies),
        cmocka_unit_test(advice_comes_with_its_odds),
        cmocka_unit_test(random_labels_follow_the_coupon_collector),
        cmocka_unit_test(a_wrong_label_is_the_only_suspect),
        cmocka_unit_test(pairing_tells_encoders_apart_whose_intervals_overlap),
        cmocka_unit_test(the_loss_from_uneven_shots_is_found_in_large_tasks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
