/* Escaping, tables, axes and the geometry of charts. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "helpers/check.h"
#include "report/draw/canvas.h"
#include "report/draw/escape.h"
#include "report/draw/table.h"
#include "report/levels.h"

static void assert_escaped(void (*escape)(fewcast_text *, const char *), const char *text,
                           const char *expected) {
    fewcast_text out = {0};
    escape(&out, text);
    assert_string_equal(out.data, expected);
    fewcast_text_free(&out);
}

static void markup_and_terminals_get_only_text(void **state) {
    (void)state;
    assert_escaped(fewcast_escape_markup, "<a b='c'>&\"é", "&lt;a b=&#39;c&#39;&gt;&amp;&quot;é");
    /* Latin-1, a control and a character cut short. */
    assert_escaped(fewcast_escape_markup, "\xE9t \x01 \xE2\x82", "�t � �");
    /* An overlong '<' and a surrogate. How many marks each gets depends on libunistring's version.
     */
    fewcast_text out = {0};
    fewcast_escape_markup(&out, "\xC0\xBC\xED\xA0\x80");
    assert_true(out.length > 0 && strspn(out.data, "�") == out.length);
    fewcast_text_free(&out);
    assert_int_equal(fewcast_text_columns("a猫e\u0301"), 4);
    assert_escaped(fewcast_escape_terminal, "<\x1B[2J\n\xC2\x9B", "<�[2J��");
}

static void csv_fields_are_not_formulas(void **state) {
    (void)state;
    assert_escaped(fewcast_escape_csv, "a,\"b\"", "\"a,\"\"b\"\"\"");
    assert_escaped(fewcast_escape_csv, " =A1", "' =A1");
    assert_escaped(fewcast_escape_csv, "-1+2", "'-1+2");
    assert_escaped(fewcast_escape_csv, "-12", "-12");
    assert_escaped(fewcast_escape_csv, "paper+cal", "paper+cal");
}

static void long_names_keep_both_ends(void **state) {
    (void)state;
    fewcast_text out = {0};
    fewcast_escape_markup_within(&out, "résumé-of-run-12", 9);
    assert_string_equal(out.data, "résu…n-12");
    fewcast_text_free(&out);
}

static void tables_align_wide_characters_and_wrap(void **state) {
    (void)state;
    fewcast_table table = {.columns = 2, .label_columns = 1};
    fewcast_text out = {0};
    const char *cells[] = {"class", "n", "猫", "10", "é", "7"};
    for (size_t i = 0; i < 6; i++)
        fewcast_table_cell(&table, "%s", cells[i]);
    fewcast_table_stress(&table);
    fewcast_table_terminal(&table, &out);
    assert_string_equal(out.data, "class   n\n猫     10\né       7*\n");
    fewcast_table_free(&table);
    fewcast_text_free(&out);

    table = (fewcast_table){.columns = 4, .label_columns = 1};
    fewcast_table_cell(&table, "k");
    for (int i = 1; i < 4; i++)
        fewcast_table_cell(&table, "%040d", i);
    fewcast_table_terminal(&table, &out);
    char expected[200];
    (void)snprintf(expected, sizeof expected, "k  %040d  %040d\n\nk  %040d\n", 1, 2, 3);
    assert_string_equal(out.data, expected);
    fewcast_table_free(&table);
    fewcast_text_free(&out);
}

static void axes_hold_their_data_and_have_ticks(void **state) {
    (void)state;
    const fewcast_extent extents[] = {{2, 50},     {3, 3},      {1e-9, 1e12},  {11, 13},
                                      {0.97, 1.0}, {5, 5.0001}, {1e-30, 2e-30}};
    for (size_t i = 0; i < 2 * sizeof extents / sizeof *extents; i++) {
        fewcast_extent data = extents[i / 2];
        fewcast_scale scale = fewcast_scale_of(&(fewcast_axis){.log = i % 2 == 1}, data, 0, 100);
        assert_true(scale.low < data.low && data.high < scale.high);
        assert_in_range(scale.tick_count, 3, 12);
        for (size_t t = 1; t < scale.tick_count; t++)
            assert_true(fewcast_scale_pixel(&scale, scale.ticks[t]) >
                        fewcast_scale_pixel(&scale, scale.ticks[t - 1]) + 3);
    }
}

static void a_line_goes_through_its_points_and_breaks_at_a_gap(void **state) {
    (void)state;
    const double x[] = {1, 10, 20, 100};
    const double y[] = {0, 5, NAN, 10};
    fewcast_series series = {.name = "<x>", .count = 4, .x = x, .y = y};
    fewcast_line_chart chart = {.x = {.log = true, .low = 1, .high = 100},
                                .y = {.low = 0, .high = 10},
                                .series = &series,
                                .series_count = 1};
    fewcast_text out = {0};
    fewcast_svg_lines(&chart, &out);
    /* The plot spans 62 to 456 across and 284 to 34 up. */
    assert_non_null(strstr(out.data, "\"M62.0 284.0L259.0 159.0M456.0 34.0\""));
    assert_non_null(strstr(out.data, ">&lt;x&gt;</text>"));
    fewcast_text_free(&out);
}

static double lightness(unsigned colour) {
    return 0.2126 * (colour >> 16U) + 0.7152 * (colour >> 8U & 255U) + 0.0722 * (colour & 255U);
}

static void the_ramp_reads_in_grey(void **state) {
    (void)state;
    for (int i = 0; i < 50; i++)
        assert_true(lightness(fewcast_ramp_colour((i + 1) / 50.0)) <
                    lightness(fewcast_ramp_colour(i / 50.0)));
}

static void thinned_rows_keep_both_ends(void **state) {
    (void)state;
    for (size_t count = 1; count < 120; count++)
        for (size_t most = 2; most <= 60; most++) {
            size_t picked = 0;
            for (size_t i = 0; i < count; i++)
                picked += fewcast_is_spread_pick(i, count, most);
            assert_int_equal(picked, count < most ? count : most);
            assert_true(fewcast_is_spread_pick(0, count, most));
            assert_true(fewcast_is_spread_pick(count - 1, count, most));
        }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(markup_and_terminals_get_only_text),
        cmocka_unit_test(csv_fields_are_not_formulas),
        cmocka_unit_test(long_names_keep_both_ends),
        cmocka_unit_test(tables_align_wide_characters_and_wrap),
        cmocka_unit_test(axes_hold_their_data_and_have_ticks),
        cmocka_unit_test(a_line_goes_through_its_points_and_breaks_at_a_gap),
        cmocka_unit_test(the_ramp_reads_in_grey),
        cmocka_unit_test(thinned_rows_keep_both_ends),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
