#include <string.h>

#include "helpers/check.h"
#include "result/identity.h"

static fewcast_error err;

static fewcast_status compare(const char *theirs, const char *ours) {
    return fewcast_identity_compare("out.nc", theirs, ours, NULL, &err);
}

static void the_order_of_lines_does_not_matter(void **state) {
    (void)state;
    assert_ok(compare("seed = 3\nways = 2,5\n", "ways = 2,5\nseed = 3"), err);
    assert_refused(compare("seed = 3\nways = 2,5\n", "ways = 2\nseed = 3\n"), err,
                   "it has \"ways = 2,5\", not \"ways = 2\"");
}

static void an_absent_option_has_its_default(void **state) {
    (void)state;
    assert_ok(compare("seed = 3\n", "draws = 10000\nseed = 3\n"), err);
    assert_ok(compare("mds = smacof\nseed = 3\n", "seed = 3\n"), err);
    assert_refused(compare("seed = 3\n", "draws = 500\nseed = 3\n"), err,
                   "it has \"draws = 10000\", not \"draws = 500\"");
    assert_refused(compare("mds = classical\nseed = 3\n", "seed = 3\n"), err,
                   "it has \"mds = classical\", not \"mds = smacof\"");
}

static void an_option_without_a_default_may_be_absent_or_empty(void **state) {
    (void)state;
    assert_ok(compare("seed = 3\n", "seed = 3\nlater = \n"), err);
    assert_ok(compare("seed = 3\nlater = none\n", "seed = 3\n"), err);
    assert_refused(compare("seed = 3\nlater = 1\n", "seed = 3\n"), err, "\"later = 1\"");
    assert_refused(compare("seed = 3\n", "seed = 3\nlater = 1\n"), err, "not \"later = 1\"");
}

static void a_name_is_not_matched_by_its_start(void **state) {
    (void)state;
    assert_refused(compare("versions = 1\n", "versions = 2\n"), err, "another job");
}

static void bank_names_may_look_like_values(void **state) {
    (void)state;
    const char *theirs = "hash of bank a = b = 1\nhash of bank a = c = 2\n";
    assert_ok(compare(theirs, "hash of bank a = c = 2\nhash of bank a = b = 1\n"), err);
    assert_refused(compare(theirs, "hash of bank a = b = 2\nhash of bank a = c = 1\n"), err,
                   "another job");
}

static void what_only_rounds_gives_a_warning(void **state) {
    (void)state;
    fewcast_warnings warnings = {0};
    assert_ok(fewcast_identity_compare("out.nc", "scalapack ways = none\nversion = 1.0.0\n",
                                       "version = 1.0.0\nscalapack ways = 2000\n", &warnings, &err),
              err);
    assert_int_equal(warnings.count, 1);
    assert_non_null(strstr(warnings.messages[0], "not bit-identical"));
    fewcast_warnings_clear(&warnings);
}

static void another_version_is_not_called_as_good(void **state) {
    (void)state;
    fewcast_warnings warnings = {0};
    assert_ok(fewcast_identity_compare("out.nc", "version = 1.0.0\n", "version = 1.1.0\n",
                                       &warnings, &err),
              err);
    assert_int_equal(warnings.count, 1);
    assert_non_null(strstr(warnings.messages[0], "--force computes all afresh"));
    assert_null(strstr(warnings.messages[0], "as good"));
    fewcast_warnings_clear(&warnings);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_order_of_lines_does_not_matter),
        cmocka_unit_test(an_absent_option_has_its_default),
        cmocka_unit_test(an_option_without_a_default_may_be_absent_or_empty),
        cmocka_unit_test(a_name_is_not_matched_by_its_start),
        cmocka_unit_test(bank_names_may_look_like_values),
        cmocka_unit_test(what_only_rounds_gives_a_warning),
        cmocka_unit_test(another_version_is_not_called_as_good),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
