/* The public interface, as another program uses it. */
#include <math.h>
#include <netcdf.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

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

static fewcast_config *config_with(const char *name, const char *value) {
    fewcast_config *config = NULL;
    assert_int_equal(fewcast_config_create(&config, NULL), FEWCAST_OK);
    assert_int_equal(fewcast_config_set(config, name, value, NULL), FEWCAST_OK);
    return config;
}

static void the_getters_answer_for_the_selected_classifier(void **state) {
    (void)state;
    fewcast_features *support = make_features(1);
    fewcast_config *config = config_with("classifiers", "knn,ncm");
    fewcast_prediction *both = NULL;
    fewcast_prediction *plain = NULL;
    assert_int_equal(fewcast_predict(support, config, &both, NULL), FEWCAST_OK);
    assert_int_equal(fewcast_predict(support, NULL, &plain, NULL), FEWCAST_OK);
    assert_string_equal(fewcast_prediction_classifier(both, 0), "knn");
    assert_null(fewcast_prediction_classifier(both, 2));
    assert_string_equal(fewcast_prediction_recommended(both, NULL), "ncm");
    assert_true(isnan(fewcast_prediction_accuracy(both, "paper")));
    double low = 0;
    double high = 0;
    double behind = fewcast_prediction_behind(both, &low, &high);
    double best = fewcast_prediction_accuracy(plain, NULL);
    assert_true(low < behind && behind < high);
    assert_true(fabs(fewcast_prediction_accuracy(both, NULL) + behind - best) < 1e-12);
    assert_int_equal(fewcast_prediction_select(both, "lda", NULL), FEWCAST_BAD_INPUT);
    assert_int_equal(fewcast_prediction_select(both, "ncm", NULL), FEWCAST_OK);
    assert_true(fewcast_prediction_accuracy(both, NULL) == best);
    fewcast_prediction_free(both);
    fewcast_prediction_free(plain);
    fewcast_config_free(config);
    fewcast_features_free(support);
}

static void advice_comes_with_its_odds(void **state) {
    (void)state;
    fewcast_features *support = make_features(1);
    fewcast_prediction *prediction = NULL;
    assert_int_equal(fewcast_predict(support, NULL, &prediction, NULL), FEWCAST_OK);
    assert_false(fewcast_prediction_near_chance(prediction));
    double target = fewcast_prediction_accuracy(prediction, NULL);
    assert_true(fabs(fewcast_prediction_target_probability(prediction, target, 0) - 0.5) < 1e-6);
    double shots = fewcast_prediction_shots_with_odds(prediction, target, 0.6);
    assert_true(fewcast_prediction_target_probability(prediction, target, shots) >= 0.6);
    assert_true(fewcast_prediction_target_probability(prediction, target, shots - 1) < 0.6);
    double by_class = 0;
    double at_random = 0;
    fewcast_prediction_labels_needed(prediction, shots, &by_class, &at_random);
    assert_true(by_class == WAYS * (shots - SHOTS) && at_random > by_class);
    double low = 0;
    double high = 0;
    fewcast_prediction_interval_at(prediction, 20, &low, &high);
    double later = fewcast_prediction_accuracy_at(prediction, 20);
    assert_true(low < later && later < high);
    fewcast_prediction_class_interval(prediction, 1, &low, &high);
    double own = fewcast_prediction_class_accuracy(prediction, 1);
    assert_true(low < own && own < high);
    assert_true(isnan(fewcast_prediction_class_share(prediction, 0)));
    fewcast_prediction_free(prediction);
    fewcast_features_free(support);
}

static int keep_last(const fewcast_progress *progress, void *last) {
    *(fewcast_progress *)last = *progress;
    return 0;
}

/* The caller frees them. */
static fewcast_features *give_unlabelled(fewcast_config *config) {
    fewcast_features *source = make_features(2);
    fewcast_features *rows = NULL;
    assert_int_equal(fewcast_unlabelled_from_floats(fewcast_features_values(source), ROWS,
                                                    DIMENSIONS, &rows, NULL),
                     FEWCAST_OK);
    fewcast_config_set_unlabelled(config, rows);
    fewcast_features_free(source);
    return rows;
}

static void unlabelled_rows_are_counted_and_advised(void **state) {
    (void)state;
    fewcast_features *support = make_features(1);
    fewcast_config *config = config_with("label-next", "3");
    fewcast_prediction *prediction = NULL;
    assert_int_equal(fewcast_predict(support, config, &prediction, NULL), FEWCAST_BAD_INPUT);
    fewcast_features *rows = give_unlabelled(config);
    assert_int_equal(fewcast_predict(rows, config, &prediction, NULL), FEWCAST_BAD_INPUT);
    assert_int_equal(fewcast_predict(support, config, &prediction, NULL), FEWCAST_OK);
    fewcast_features_free(rows);
    double total = 0;
    for (size_t c = 0; c < WAYS; c++)
        total += fewcast_prediction_class_share(prediction, c);
    assert_true(fabs(total - 1) < 1e-9 && fewcast_prediction_unknown_share(prediction) < 0.5);
    size_t row = ROWS;
    assert_true(fewcast_prediction_label_next(prediction, 2, &row) && row < ROWS);
    assert_false(fewcast_prediction_label_next(prediction, 3, &row));
    fewcast_prediction_free(prediction);
    fewcast_config_free(config);
    fewcast_features_free(support);
}

static void unlabelled_rows_are_classified_with_progress(void **state) {
    (void)state;
    fewcast_features *support = make_features(1);
    fewcast_config *config = config_with("classifier", "lda");
    fewcast_features *rows = give_unlabelled(config);
    fewcast_progress last = {0};
    fewcast_config_set_progress(config, keep_last, &last);
    fewcast_classification *found = NULL;
    assert_int_equal(fewcast_classify_unlabelled(support, config, &found, NULL), FEWCAST_OK);
    assert_true(last.tasks == ROWS && last.tasks_done == ROWS);
    assert_int_equal(fewcast_classification_count(found), ROWS);
    size_t right = 0;
    for (size_t i = 0; i < ROWS; i++) {
        right += fewcast_classification_labels(found)[i] == i % WAYS;
        assert_int_equal(fewcast_classification_rows(found)[i], i);
        assert_true(fabs(fewcast_classification_probabilities(found)[i] - 0.5) <= 0.5);
    }
    assert_true(right > 2 * ROWS / 3);
    assert_null(fewcast_classification_id(found, 0));
    fewcast_classification_free(found);
    fewcast_features_free(rows);
    fewcast_config_free(config);
    fewcast_features_free(support);
}

static void a_row_without_a_label_keeps_its_number(void **state) {
    (void)state;
    const float values[] = {0, 0.2F, 1, 9, 8.7F, 10};
    const char *labels[] = {"a", NULL, "a", "b", "", "b"};
    fewcast_features *support = NULL;
    assert_int_equal(fewcast_features_from_floats(values, 6, 1, labels, NULL, &support, NULL), 0);
    assert_true(fewcast_features_rows(support) == 4 && fewcast_features_classes(support) == 2);
    assert_int_equal(fewcast_features_unlabelled_rows(support), 2);
    fewcast_classification *found = NULL;
    assert_int_equal(fewcast_classify_unlabelled(support, NULL, &found, NULL), FEWCAST_OK);
    char *csv = NULL;
    assert_int_equal(fewcast_classification_csv(found, &csv, NULL), FEWCAST_OK);
    assert_true(strstr(csv, "row,label,probability\n1,a,") == csv && strstr(csv, "\n4,b,"));
    fewcast_string_free(csv);
    fewcast_classification_free(found);
    fewcast_features_free(support);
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

static void options_are_listed_and_their_defaults_can_be_set(void **state) {
    (void)state;
    fewcast_error err;
    fewcast_config *config = NULL;
    assert_ok(fewcast_config_create(&config, &err), err);
    fewcast_option_info option;
    int found = 0;
    for (size_t i = 0; fewcast_describe_option("sweep", i, &option); i++) {
        if (option.default_value)
            assert_ok(fewcast_config_set(config, option.name, option.default_value, &err), err);
        assert_int_equal(option.repeats, strcmp(option.name, "join") == 0);
        assert_string_not_equal(option.name, "target");
        found += strcmp(option.name, "draws") == 0 && option.default_value &&
                 strcmp(option.default_value, "10000") == 0;
    }
    assert_int_equal(found, 1);
    assert_false(fewcast_describe_option("nothing", 0, &option));
    assert_refused(fewcast_config_set(config, "json", "yes", &err), err, "only the program");
    assert_refused(fewcast_sweep(NULL, config, &err), err, "needs the option bank");
    assert_ok(fewcast_config_set(config, "bank", "bank.npz", &err), err);
    assert_refused(fewcast_sweep(NULL, config, &err), err, "needs the option output");
    fewcast_config_free(config);
}

enum { EPISODES = 40, STEPS = 2, BANKS = 2, TASKS = BANKS * STEPS * EPISODES };

typedef struct {
    char output[64];
    bool refused;   /* it asks for ScaLAPACK, and earns a warning */
    int polls_left; /* of the stop callback; 0 never stops */
    int stop_at_progress, progress_calls, warnings;
    fewcast_progress first, last;
    fewcast_status status;
    fewcast_error err;
} sweep_work;

static int count_down(void *context) {
    return --((sweep_work *)context)->polls_left == 0;
}

static int note_progress(const fewcast_progress *progress, void *context) {
    sweep_work *work = context;
    if (work->progress_calls++ == 0) work->first = *progress;
    work->last = *progress;
    return work->stop_at_progress;
}

/* It calls the library, which would hang if the sweep held the lock on files. */
static void note_warning(const char *message, void *context) {
    fewcast_features *features = NULL;
    (void)fewcast_features_read("/no/such/file", NULL, &features, NULL);
    ((sweep_work *)context)->warnings += strstr(message, "are ignored") != NULL;
}

static void *run_sweep(void *context) {
    sweep_work *work = context;
    const char *bank = FEWCAST_SOURCE_DIR "/examples/fashion-resnet18.npz";
    const char *options[][2] = {{"output", work->output},
                                {"ways", "3"},
                                {"shots", "2,4"},
                                {"episodes", "40"},
                                {"estimators", "paper"},
                                {"target", "0.9"},
                                {"solver", work->refused ? "scalapack" : "auto"},
                                {"sampler", work->refused ? "meta-dataset" : "uniform"},
                                {"bank", bank},
                                {"bank", bank},
                                {"preprocess", "l2"}};
    fewcast_config *config = NULL;
    work->progress_calls = work->warnings = 0;
    work->status = fewcast_config_create(&config, &work->err);
    for (size_t i = 0; i < sizeof options / sizeof *options && work->status == FEWCAST_OK; i++)
        work->status = fewcast_config_set(config, options[i][0], options[i][1], &work->err);
    if (work->status == FEWCAST_OK) {
        fewcast_config_set_stop(config, count_down, work);
        fewcast_config_set_progress(config, note_progress, work);
        fewcast_config_set_warning(config, note_warning, work);
        work->status = fewcast_sweep(NULL, config, &work->err);
    }
    fewcast_config_free(config);
    return NULL;
}

/* Removes the result. */
static void take_predictions(const char *path, float values[TASKS]) {
    int file = 0;
    int variable = 0;
    assert_int_equal(nc_open(path, NC_NOWRITE, &file), NC_NOERR);
    assert_int_equal(nc_inq_varid(file, "predicted_accuracy", &variable), NC_NOERR);
    assert_int_equal(nc_get_var_float(file, variable, values), NC_NOERR);
    assert_int_equal(nc_close(file), NC_NOERR);
    assert_int_equal(unlink(path), 0);
}

static void a_sweep_stops_resumes_and_runs_in_threads_to_the_same_bits(void **state) {
    (void)state;
    char folder[] = "/tmp/fewcast-api-XXXXXX";
    assert_non_null(mkdtemp(folder));
    sweep_work work[THREADS] = {{.refused = true}};
    for (int t = 0; t < THREADS; t++)
        (void)snprintf(work[t].output, sizeof work[t].output, "%s/%d.nc", folder, t);
    run_sweep(work);
    assert_int_equal(work->status, FEWCAST_NEEDS_MPI);
    assert_int_equal(work->warnings, 1);
    work->refused = false;

    work->stop_at_progress = 1;
    run_sweep(work);
    assert_int_equal(work->status, FEWCAST_STOPPED);
    assert_non_null(strstr(work->err.message, "stopped by the caller with 0 of 160 tasks"));
    work->stop_at_progress = 0;
    /* Each run is allowed more work, until one has saved some. */
    for (int polls = 1; work->first.tasks_resumed == 0; polls += 7) {
        assert_int_equal(work->status, FEWCAST_STOPPED);
        work->polls_left = polls;
        run_sweep(work);
    }
    assert_true(work->first.tasks_resumed < TASKS && isnan(work->first.seconds_left));
    work->polls_left = 0;

    pthread_t threads[THREADS];
    for (int t = 0; t < THREADS; t++)
        assert_int_equal(pthread_create(&threads[t], NULL, run_sweep, &work[t]), 0);
    for (int t = 0; t < THREADS; t++)
        pthread_join(threads[t], NULL);
    run_sweep(work);
    assert_ok(work->status, work->err);
    assert_int_equal(work->progress_calls, 0);
    float resumed[TASKS];
    take_predictions(work->output, resumed);
    assert_true(resumed[0] > 0 && resumed[0] != resumed[TASKS / BANKS]);
    for (int t = 1; t < THREADS; t++) {
        assert_ok(work[t].status, work[t].err);
        assert_true(work[t].first.tasks_done == 0 && work[t].last.tasks_done == TASKS);
        float unbroken[TASKS];
        take_predictions(work[t].output, unbroken);
        assert_memory_equal(resumed, unbroken, sizeof resumed);
    }
    assert_int_equal(rmdir(folder), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_getters_tell_one_story),
        cmocka_unit_test(the_getters_answer_for_the_selected_classifier),
        cmocka_unit_test(advice_comes_with_its_odds),
        cmocka_unit_test(unlabelled_rows_are_counted_and_advised),
        cmocka_unit_test(unlabelled_rows_are_classified_with_progress),
        cmocka_unit_test(a_row_without_a_label_keeps_its_number),
        cmocka_unit_test(failures_come_back_with_their_cause),
        cmocka_unit_test(threads_get_what_one_thread_gets),
        cmocka_unit_test(options_are_listed_and_their_defaults_can_be_set),
        cmocka_unit_test(a_sweep_stops_resumes_and_runs_in_threads_to_the_same_bits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
