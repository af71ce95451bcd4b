/* Numbers as users type them, scratch memory, and the statistics of a sweep. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/arena.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "helpers/check.h"
#include "numerics/score.h"

static void lists_are_sorted_and_written_back(void **state) {
    (void)state;
    fewcast_error err;
    fewcast_list list = {0};
    fewcast_text text = {0};
    assert_ok(fewcast_parse_list(" 10:30:10, 2 : 5 4,1e2,7,8", &list, &err), err);
    fewcast_list_format(&list, &text);
    assert_string_equal(text.data, "2:5,7,8,10,20,30,100");
    const char *const bad[] = {"", "5:2", "2-5", "2.5", "1:5:0", "1,000", "-1", "3:", "9999999999"};
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++)
        assert_refused(fewcast_parse_list(bad[i], &list, &err), err, bad[i]);
    fewcast_text_free(&text);
    free(list.values);
}

static void counts_do_not_wrap(void **state) {
    (void)state;
    fewcast_error err;
    uint64_t value = 0;
    assert_ok(fewcast_parse_count("1_000e+3", &value, &err), err);
    assert_int_equal(value, 1000000);
    assert_refused(fewcast_parse_count("18446744073709551616", &value, &err), err, "whole number");
    assert_refused(fewcast_parse_count("2e19", &value, &err), err, "whole number");
    assert_refused(fewcast_parse_count("12 3", &value, &err), err, "whole number");
}

static void an_arena_keeps_what_lies_below_a_mark(void **state) {
    (void)state;
    enum { LARGE = 3 << 20 };
    fewcast_arena arena = {0};
    char *kept = fewcast_arena_take_zeroed(&arena, 100, 1);
    fewcast_arena_mark mark = fewcast_arena_here(&arena);
    char *first = fewcast_arena_take(&arena, LARGE, 1);
    memset(first, 1, LARGE);
    fewcast_arena_rewind(&arena, mark);
    assert_ptr_equal(fewcast_arena_take(&arena, LARGE, 1), first);
    assert_int_equal((uintptr_t)first % FEWCAST_ALIGNMENT, 0);
    assert_int_equal(kept[99], 0);
    assert_null(fewcast_arena_take(&arena, SIZE_MAX / 2, 4));
    fewcast_arena_free(&arena);
}

static void scores_follow_their_definitions(void **state) {
    (void)state;
    fewcast_errors errors = {0};
    const double pairs[][2] = {{0.6, 0.5}, {0.6, 0.8}, {NAN, 0.7}, {0.3, 0}, {0.9, 1}};
    for (size_t i = 0; i < sizeof pairs / sizeof *pairs; i++)
        fewcast_errors_add(&errors, pairs[i][0], pairs[i][1]);
    fewcast_score score = fewcast_errors_score(&errors, false);
    assert_int_equal(score.episodes_used, 3);
    assert_near(score.mape, (20 + 25 + 10) / 3.0, 1e-12);
    assert_near(score.mape_ci95, 1.96 * sqrt(175.0 / 9), 1e-12);
    assert_near(score.bias, -0.2 / 3, 1e-12);
    assert_near(score.rmse, sqrt(0.02), 1e-12);
    assert_near(score.correlation, 0.07 / sqrt(0.06 * 0.38 / 3), 1e-12);
}

static void runs_score_as_single_episodes_do(void **state) {
    (void)state;
    enum { COUNT = 1000, RUN = 125 };
    double predicted[COUNT];
    double truth[COUNT];
    double constant[COUNT];
    fewcast_errors singly = {0};
    for (size_t i = 0; i < COUNT; i++) {
        truth[i] = i % 17 == 0 ? 0 : i % 19 == 0 ? NAN : 0.7 + 0.2 * sin((double)i);
        predicted[i] = i < RUN + 3 || i % 7 == 0 ? NAN : 0.6 + 0.3 * sin((double)i + 0.5);
        constant[i] = 0.1;
        fewcast_errors_add(&singly, predicted[i], truth[i]);
    }
    fewcast_errors in_runs = {0};
    fewcast_errors flat = {0};
    for (size_t i = 0; i < COUNT; i += RUN) {
        fewcast_errors_add_run(&in_runs, predicted + i, truth + i, RUN);
        fewcast_errors_add_run(&flat, constant + i, truth + i, RUN);
    }
    fewcast_score expected = fewcast_errors_score(&singly, false);
    fewcast_score found = fewcast_errors_score(&in_runs, false);
    assert_int_equal(found.episodes_used, expected.episodes_used);
    assert_near(found.mape, expected.mape, 1e-11);
    assert_near(found.mape_ci95, expected.mape_ci95, 1e-12);
    assert_near(found.bias, expected.bias, 1e-13);
    assert_near(found.rmse, expected.rmse, 1e-13);
    assert_near(found.correlation, expected.correlation, 1e-13);
    assert_true(isnan(fewcast_errors_score(&flat, false).correlation));
}

static void students_t_matches_the_tables(void **state) {
    (void)state;
    const double table[][2] = {
        {1, 12.7062}, {2, 4.3027}, {9, 2.2622}, {30, 2.0423}, {2000, 1.9612}};
    for (size_t i = 0; i < sizeof table / sizeof *table; i++) {
        double freedom = table[i][0];
        fewcast_moments unit_error = {(uint64_t)freedom + 1, 0, freedom * (freedom + 1)};
        assert_near(fewcast_moments_ci95(&unit_error, true), table[i][1], 1e-4);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lists_are_sorted_and_written_back),
        cmocka_unit_test(counts_do_not_wrap),
        cmocka_unit_test(an_arena_keeps_what_lies_below_a_mark),
        cmocka_unit_test(scores_follow_their_definitions),
        cmocka_unit_test(runs_score_as_single_episodes_do),
        cmocka_unit_test(students_t_matches_the_tables),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
