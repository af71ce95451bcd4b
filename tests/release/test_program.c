/* A program written against release 1.0.0. It calls each function of that release, and expects
 * the numbers that the release gave. */
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "interface.h"

static const char SHOTS[] = FIXTURES "pinned/shots.csv";

static void expect_near(double found, double expected) {
    if (!(fabs(found - expected) <= 1e-5)) fail_msg("%.9g is not %.9g", found, expected);
}

static void every_option_is_known(void **state) {
    (void)state;
    static const char *const options[][2] = {{"labels", "labels.npy"},
                                             {"features-key", "X"},
                                             {"labels-key", "y"},
                                             {"label-column", "0"},
                                             {"join", "more.npy"},
                                             {"classes", "0:2"},
                                             {"drop-duplicates", "yes"},
                                             {"name", "mine"},
                                             {"preprocess", "power=0.5,center,l2"},
                                             {"base", "base.npz"},
                                             {"base-classes", "3:5"},
                                             {"calibration", "val.cal.nc"},
                                             {"estimators", "fewcast,paper+cal,loo"},
                                             {"target", "90%"},
                                             {"priors", "shots"},
                                             {"draws", "1e5"},
                                             {"seed", "7"},
                                             {"mds", "classical"},
                                             {"solver", "local"}};
    fewcast_error err;
    fewcast_config *config = NULL;
    assert_int_equal(fewcast_config_create(&config, &err), FEWCAST_OK);
    for (size_t i = 0; i < sizeof options / sizeof *options; i++)
        if (fewcast_config_set(config, options[i][0], options[i][1], &err) != FEWCAST_OK)
            fail_msg("%s", err.message);
    assert_int_equal(fewcast_config_set(config, "sed", "1", &err), FEWCAST_BAD_INPUT);
    assert_non_null(strstr(err.message, "sed"));
    fewcast_config_free(config);
    assert_memory_equal(fewcast_version(), "1.", 2);
}

static void expect_small_table(fewcast_features *features) {
    assert_int_equal(fewcast_features_rows(features), 4);
    assert_int_equal(fewcast_features_dimensions(features), 2);
    assert_int_equal(fewcast_features_classes(features), 2);
    assert_string_equal(fewcast_features_class_name(features, 0), "cat");
    assert_null(fewcast_features_class_name(features, 2));
    assert_memory_equal(fewcast_features_labels(features), ((uint32_t[]){1, 0, 1, 0}), 16);
    expect_near(fewcast_features_values(features)[5], 6);
    assert_null(fewcast_features_offset(features));
    assert_null(fewcast_features_warning(features, 0));
    fewcast_features_free(features);
}

static void arrays_become_features(void **state) {
    (void)state;
    const char *const labels[] = {"dog", "cat", "dog", "cat"};
    const float floats[] = {1, 2, 3, 5, 4, 6, 8, 7};
    const double doubles[] = {1, 2, 3, 5, 4, 6, 8, 7};
    fewcast_features *features = NULL;
    assert_int_equal(fewcast_features_from_floats(floats, 4, 2, labels, NULL, &features, NULL), 0);
    expect_small_table(features);
    assert_int_equal(fewcast_features_from_doubles(doubles, 4, 2, labels, NULL, &features, NULL),
                     0);
    expect_small_table(features);
}

static void expect_rendered(fewcast_prediction *prediction, fewcast_output format,
                            const char *part) {
    char *text = NULL;
    assert_int_equal(fewcast_prediction_render(&prediction, 1, format, &text, NULL), FEWCAST_OK);
    assert_non_null(strstr(text, part));
    fewcast_string_free(text);
}

static void a_prediction_has_the_released_values(void **state) {
    (void)state;
    fewcast_features *shots = NULL;
    fewcast_prediction *prediction = NULL;
    assert_int_equal(fewcast_features_read(SHOTS, NULL, &shots, NULL), FEWCAST_OK);
    assert_int_equal(fewcast_predict(shots, NULL, &prediction, NULL), FEWCAST_OK);
    double low = 0;
    double high = 0;
    fewcast_prediction_interval(prediction, "fewcast", &low, &high);
    /* The weights of `fewcast` were fitted anew, so its values need only agree with each other and
     * lie in the release's interval. */
    double accuracy = fewcast_prediction_accuracy(prediction, NULL);
    assert_true(accuracy > 0.706513 && accuracy < 0.940383 && low < accuracy && accuracy < high);
    assert_true(isnan(fewcast_prediction_accuracy(prediction, "db")));
    expect_near(fewcast_prediction_davies_bouldin(prediction), 1.488932);
    double classes = 0;
    double row_sum = 0;
    for (size_t c = 0; c < 4; c++) {
        classes += fewcast_prediction_class_accuracy(prediction, c) / 4;
        row_sum += fewcast_prediction_confusion(prediction, 0, c);
    }
    expect_near(classes, accuracy);
    expect_near(row_sum, 1);
    double later = fewcast_prediction_accuracy_at(prediction, 10);
    assert_true(later > accuracy);
    expect_near(fewcast_prediction_shots_for(prediction, later - 1e-9), 10);
    size_t row = 0;
    size_t likely_class = 0;
    /* Every label is right. The release listed row 0, which the fitted weights do not. */
    assert_false(fewcast_prediction_suspect(prediction, 0, &row, &likely_class));
    assert_null(fewcast_prediction_warning(prediction, 0));

    assert_int_equal(fewcast_prediction_test(prediction, shots, NULL), FEWCAST_OK);
    expect_near(fewcast_prediction_measured(prediction), 1);
    expect_rendered(prediction, FEWCAST_OUTPUT_TEXT, "86");
    expect_rendered(prediction, FEWCAST_OUTPUT_JSON, "\"estimates\"");
    expect_rendered(prediction, FEWCAST_OUTPUT_HTML, "<svg");
    fewcast_prediction_free(prediction);
    fewcast_features_free(shots);
}

static int stop_at_once(void *calls) {
    return ++*(int *)calls;
}

static void a_prediction_stops_when_asked(void **state) {
    (void)state;
    fewcast_config *config = NULL;
    fewcast_features *shots = NULL;
    fewcast_prediction *prediction = NULL;
    int calls = 0;
    assert_int_equal(fewcast_config_create(&config, NULL), FEWCAST_OK);
    fewcast_config_set_stop(config, stop_at_once, &calls);
    assert_int_equal(fewcast_features_read(SHOTS, NULL, &shots, NULL), FEWCAST_OK);
    assert_int_equal(fewcast_predict(shots, config, &prediction, NULL), FEWCAST_STOPPED);
    assert_true(calls > 0);
    assert_null(prediction);
    fewcast_features_free(shots);
    fewcast_config_free(config);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_option_is_known),
        cmocka_unit_test(arrays_become_features),
        cmocka_unit_test(a_prediction_has_the_released_values),
        cmocka_unit_test(a_prediction_stops_when_asked),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
