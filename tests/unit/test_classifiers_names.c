/* Classifiers as users name them. */
#include <stdlib.h>
#include <string.h>

#include "classify/names.h"
#include "classify/table.h"
#include "helpers/check.h"

static void spellings_share_a_canonical_name(void **state) {
    (void)state;
    static const char *const names[][2] = {
        {"logistic:C=1.0", "logistic"},
        {"Logistic:c=3.160e-1", "logistic:C=0.316"},
        {"ridge:alpha=0.30000000000000004", "ridge:alpha=0.30000000000000004"},
        {"logistic-balanced:iterations=50", "logistic-balanced:iterations=50"},
        {"soft-kmeans:temperature=1:iterations=1e1", "soft-kmeans:iterations=10:temperature=1"},
    };
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        fewcast_error err;
        fewcast_classifier classifier;
        char canonical[FEWCAST_CLASSIFIER_NAME_SIZE];
        assert_ok(fewcast_classifier_parse(names[i][0], &classifier, &err), err);
        fewcast_classifier_canonical(&classifier, canonical);
        assert_string_equal(classifier.name, names[i][0]);
        assert_string_equal(canonical, names[i][1]);
    }
}

static void all_is_the_table_and_repeats_count_once(void **state) {
    (void)state;
    fewcast_error err;
    fewcast_classifiers list = {0};
    assert_ok(fewcast_classifiers_parse("lda", &list, &err), err);
    assert_ok(fewcast_classifiers_parse("all, knn:k=5,ncm", &list, &err), err);
    size_t rows = 0;
    for (; fewcast_classifier_at(rows); rows++)
        assert_string_equal(list.items[rows].name, fewcast_classifier_at(rows)->name);
    assert_int_equal(list.count, rows + 1);
    assert_near(list.items[rows].parameters[0].value, 5, 0);
    free(list.items);
}

static void bad_names_get_the_choices(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"ncm,svm:C=1", "'svm': choose from ncm, cosine, logistic, logistic-balanced, ridge"},
        {"ridge:C=1", "unknown parameter 'C=1' in 'ridge:C=1': ridge takes alpha=1"},
        {"lda:k=1", "lda takes no parameters"},
        {"knn:", "knn takes k=1 (a whole number from 1 to 1000)"},
        {"knn:k", "bad value 'k'"},
        {"knn:k=2.5", "bad value 'k=2.5'"},
        {"knn:k=3:k=5", "repeated parameter 'k=5'"},
        {"logistic:C=0", "bad value 'C=0'"},
        {"logistic:C=nan", "bad value"},
        {"logistic:C=1x", "bad value"},
        {"logistic,logistic:C=1", "are the same classifier"},
        {" , ", "empty"},
    };
    fewcast_error err;
    fewcast_classifiers list = {0};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_refused(fewcast_classifiers_parse(cases[i][0], &list, &err), err, cases[i][1]);
    char long_name[200] = {0};
    memset(long_name, 'k', sizeof long_name - 1);
    assert_refused(fewcast_classifiers_parse(long_name, &list, &err), err, "more than 95");
    assert_null(list.items);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(spellings_share_a_canonical_name),
        cmocka_unit_test(all_is_the_table_and_repeats_count_once),
        cmocka_unit_test(bad_names_get_the_choices),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
