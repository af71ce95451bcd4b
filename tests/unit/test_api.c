/* The public interface, as another program uses it. */
#include <math.h>
#include <pthread.h>
#include <string.h>

#include "base/random.h"
#include "fewcast/fewcast.h"
#include "helpers/check.h"

enum { WAYS = 4, SHOTS = 6, ROWS = WAYS * SHOTS, DIMENSIONS = 8, THREADS = 4, ROUNDS = 5 };
static const char *const NAMES[WAYS] = {"ant", "bee", "cat", "dog"};

static fewcast_features *make_features(uint64_t seed) {
    fewcast_stream stream = fewcast_stream_of_seed(seed);
    double values[ROWS][DIMENSIONS];
    const char *labels[ROWS];
    for (size_t row = 0; row < ROWS; row++) {
        labels[row] = NAMES[row % WAYS];
        for (size_t j = 0; j < DIMENSIONS; j++)
            values[row][j] = fewcast_stream_normal(&stream) + (j == row % WAYS ? 2.5 : 0);
    }
    fewcast_features *features = NULL;
    (void)fewcast_features_from_doubles(values[0], ROWS, DIMENSIONS, labels, NULL, &features, NULL);
    return features;
}

static void the_getters_tell_one_story(void **state) {
    (void)state;
    fewcast_features *support = make_features(1);
    fewcast_features *test = make_features(2);
    assert_string_equal(fewcast_features_class_name(support, 2), "cat");
    assert_null(fewcast_features_class_name(support, WAYS));
    fewcast_prediction *prediction = NULL;
    assert_int_equal(fewcast_predict(support, NULL, &prediction, NULL), FEWCAST_OK);
    fewcast_features_free(support);

    double accuracy = fewcast_prediction_accuracy(prediction, NULL);
    double low = 0;
    double high = 0;
    fewcast_prediction_interval(prediction, "fewcast", &low, &high);
    assert_true(low < accuracy && accuracy < high);
    double diagonal = 0;
    for (size_t c = 0; c < WAYS; c++)
        diagonal += fewcast_prediction_class_accuracy(prediction, c) +
                    fewcast_prediction_confusion(prediction, c, c);
    assert_true(fabs(diagonal / (2 * WAYS) - accuracy) < 1e-9);
    double later = fewcast_prediction_accuracy_at(prediction, 20);
    assert_true(accuracy < later && later < fewcast_prediction_accuracy_at(prediction, INFINITY));
    assert_true(fewcast_prediction_shots_for(prediction, later - 1e-9) == 20);
    assert_true(isnan(fewcast_prediction_accuracy(prediction, "db")));
    assert_true(isnan(fewcast_prediction_class_accuracy(prediction, WAYS)));

    assert_true(isnan(fewcast_prediction_measured(prediction)));
    assert_int_equal(fewcast_prediction_test(prediction, test, NULL), FEWCAST_OK);
    assert_true(fewcast_prediction_measured(prediction) > 0.5);
    fewcast_features_free(test);
    fewcast_prediction_free(prediction);
}

static int always(void *calls) {
    return ++*(int *)calls;
}

static void failures_come_back_with_their_cause(void **state) {
    (void)state;
    fewcast_error err;
    fewcast_config *config = NULL;
    assert_int_equal(fewcast_config_create(&config, &err), FEWCAST_OK);
    assert_int_equal(fewcast_config_set(config, "taget", "0.9", &err), FEWCAST_BAD_INPUT);
    assert_non_null(strstr(err.message, "did you mean 'target'"));
    assert_int_equal(fewcast_config_set(config, "target", "high", &err), FEWCAST_BAD_INPUT);

    fewcast_features *features = NULL;
    const float values[] = {0, NAN};
    assert_int_equal(fewcast_features_from_floats(values, 2, 1, NAMES, NULL, &features, &err),
                     FEWCAST_BAD_INPUT);
    assert_int_equal(fewcast_features_from_floats(values, 0, 1, NAMES, NULL, &features, &err),
                     FEWCAST_BAD_INPUT);
    assert_int_equal(fewcast_features_read("/no/such/file", NULL, &features, &err),
                     FEWCAST_BAD_INPUT);
    assert_null(features);

    int calls = 0;
    fewcast_config_set_stop(config, always, &calls);
    fewcast_prediction *prediction = NULL;
    features = make_features(1);
    assert_int_equal(fewcast_predict(features, config, &prediction, &err), FEWCAST_STOPPED);
    assert_int_equal(calls, 1);
    assert_null(prediction);
    fewcast_features_free(features);
    fewcast_config_free(config);
}

typedef struct {
    const fewcast_features *shared;
    const fewcast_config *config;
    const char *expected[2];
    int matches;
} thread_work;

/* NULL after a failure: cmocka's assertions cannot be used in a thread. */
static char *predicted_json(const fewcast_features *support, const fewcast_config *config) {
    fewcast_prediction *prediction = NULL;
    char *json = NULL;
    if (fewcast_predict(support, config, &prediction, NULL) == FEWCAST_OK)
        (void)fewcast_prediction_render(&prediction, 1, FEWCAST_OUTPUT_JSON, &json, NULL);
    fewcast_prediction_free(prediction);
    return json;
}

/* Through NetCDF twice: for the bank and for the calibration. */
static char *json_of_stored_files(const fewcast_config *config) {
    fewcast_features *support = NULL;
    (void)fewcast_features_read(FEWCAST_SOURCE_DIR "/tests/fixtures/format-1/bank.nc", config,
                                &support, NULL);
    char *json = predicted_json(support, config);
    fewcast_features_free(support);
    return json;
}

static void *predict_repeatedly(void *context) {
    thread_work *work = context;
    for (int round = 0; round < ROUNDS; round++) {
        char *found[] = {predicted_json(work->shared, NULL), json_of_stored_files(work->config)};
        for (int i = 0; i < 2; i++) {
            work->matches += found[i] && strcmp(found[i], work->expected[i]) == 0;
            fewcast_string_free(found[i]);
        }
    }
    return NULL;
}

static void threads_get_what_one_thread_gets(void **state) {
    (void)state;
    fewcast_config *config = NULL;
    assert_int_equal(fewcast_config_create(&config, NULL), FEWCAST_OK);
    assert_int_equal(fewcast_config_set(config, "calibration",
                                        FEWCAST_SOURCE_DIR "/tests/fixtures/format-1/bank.cal.nc",
                                        NULL),
                     FEWCAST_OK);
    fewcast_features *shared = make_features(3);
    char *expected[] = {predicted_json(shared, NULL), json_of_stored_files(config)};
    assert_non_null(expected[0]);
    assert_non_null(expected[1]);

    pthread_t threads[THREADS];
    thread_work work[THREADS];
    for (int t = 0; t < THREADS; t++) {
        work[t] = (thread_work){shared, config, {expected[0], expected[1]}, 0};
        assert_int_equal(pthread_create(&threads[t], NULL, predict_repeatedly, &work[t]), 0);
    }
    for (int t = 0; t < THREADS; t++)
        pthread_join(threads[t], NULL);
    for (int t = 0; t < THREADS; t++)
        assert_int_equal(work[t].matches, 2 * ROUNDS);
    fewcast_string_free(expected[0]);
    fewcast_string_free(expected[1]);
    fewcast_features_free(shared);
    fewcast_config_free(config);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_getters_tell_one_story),
        cmocka_unit_test(failures_come_back_with_their_cause),
        cmocka_unit_test(threads_get_what_one_thread_gets),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
