/* Making, testing and showing a prediction. */
#include <math.h>
#include <stdlib.h>

#include "api/handles.h"
#include "base/memory.h"
#include "report/prediction/render.h"

void fewcast_prediction_free(fewcast_prediction *prediction) {
    if (!prediction) return;
    free(prediction->name);
    fewcast_loaded_clear(&prediction->loaded);
    fewcast_arena_free(&prediction->arena);
    fewcast_warnings_clear(&prediction->warnings);
    free(prediction->estimators.items);
    free(prediction);
}

static void take_warnings(fewcast_prediction *prediction, const fewcast_features *features) {
    for (size_t i = 0; i < features->warnings.count; i++)
        fewcast_warn(&prediction->warnings, "%s", features->warnings.messages[i]);
}

static fewcast_status load_support(fewcast_prediction *prediction, const fewcast_features *support,
                                   fewcast_bank_spec spec, fewcast_error *err) {
    spec.path = support->path;
    const char *name = spec.name ? spec.name : spec.path;
    prediction->name = fewcast_strdup(name ? name : "support");
    if (!prediction->name) return fewcast_out_of_memory(err);
    take_warnings(prediction, support);
    fewcast_bank *bank = NULL;
    fewcast_status status = fewcast_features_copy_bank(support, &bank, err);
    if (status != FEWCAST_OK) return status;
    bool reads_files = spec.calibration || spec.base || spec.base_classes;
    if (reads_files) fewcast_files_lock();
    status = fewcast_load_prepare(&spec, bank, &prediction->warnings, &prediction->loaded, err);
    if (reads_files) fewcast_files_unlock();
    return status;
}

fewcast_status fewcast_predict(const fewcast_features *support, const fewcast_config *config,
                               fewcast_prediction **out, fewcast_error *err) {
    *out = NULL;
    if (!support) return fewcast_fail(err, FEWCAST_BAD_INPUT, "the support is NULL");
    fewcast_config settings = fewcast_config_view(config);
    if (settings.job.solver == FEWCAST_SOLVER_SCALAPACK && !settings.solve)
        return fewcast_fail(
            err, FEWCAST_BAD_INPUT,
            "the solver scalapack needs the fewcast program or fewcast_predict_mpi");
    fewcast_prediction *prediction = fewcast_alloc(1, sizeof *prediction);
    if (!prediction) return fewcast_out_of_memory(err);

    locale_t before = fewcast_locale_enter();
    fewcast_status status = load_support(prediction, support, settings.bank, err);
    if (status == FEWCAST_OK) {
        status = fewcast_prediction_compute(prediction, &settings, err);
        if (status != FEWCAST_OK && support->path) fewcast_error_prefix(err, "%s", support->path);
    }
    fewcast_locale_leave(before);
    if (status == FEWCAST_OK)
        *out = prediction;
    else
        fewcast_prediction_free(prediction);
    return status;
}

fewcast_status fewcast_prediction_test(fewcast_prediction *prediction, const fewcast_features *test,
                                       fewcast_error *err) {
    if (!prediction || !test)
        return fewcast_fail(err, FEWCAST_BAD_INPUT, "the prediction or the test rows are NULL");
    take_warnings(prediction, test);
    fewcast_bank *bank = NULL;
    fewcast_status status = fewcast_features_copy_bank(test, &bank, err);
    if (status == FEWCAST_OK) status = fewcast_prediction_measure(prediction, bank, err);
    if (status != FEWCAST_OK && test->path) fewcast_error_prefix(err, "%s", test->path);
    return status;
}

const char *fewcast_ranking_caveat(fewcast_prediction *const *predictions, size_t count) {
    for (size_t i = 1; i < count; i++)
        if (predictions[i]->loaded.pool->labels_hash != predictions[0]->loaded.pool->labels_hash)
            return "the files do not label the same rows alike, so the ranking may compare "
                   "different tasks";
    return NULL;
}

/* Missing estimates go last, and equal ones keep their order. */
static void sort_by_accuracy(fewcast_ranking *ranking, fewcast_prediction *const *predictions) {
    for (size_t i = 0; i < ranking->count; i++) {
        double accuracy = predictions[i]->estimates[0].accuracy;
        size_t place = i;
        for (; place > 0 && !isnan(accuracy) &&
               !(ranking->predictions[place - 1]->estimates[0].accuracy >= accuracy);
             place--)
            ranking->predictions[place] = ranking->predictions[place - 1];
        ranking->predictions[place] = predictions[i];
    }
}

fewcast_status fewcast_prediction_render(fewcast_prediction *const *predictions, size_t count,
                                         fewcast_output format, char **out, fewcast_error *err) {
    *out = NULL;
    bool complete = predictions && count > 0;
    for (size_t i = 0; complete && i < count; i++)
        complete = predictions[i] != NULL;
    if (!complete) return fewcast_fail(err, FEWCAST_BAD_INPUT, "there is no prediction to show");
    if ((unsigned)format > FEWCAST_OUTPUT_HTML)
        return fewcast_fail(err, FEWCAST_BAD_INPUT, "unknown output format %d", (int)format);
    fewcast_ranking ranking = {fewcast_alloc(count, sizeof(fewcast_prediction *)), count,
                               fewcast_ranking_caveat(predictions, count)};
    if (!ranking.predictions) return fewcast_out_of_memory(err);
    sort_by_accuracy(&ranking, predictions);

    fewcast_text text = {0};
    locale_t before = fewcast_locale_enter();
    if (format == FEWCAST_OUTPUT_JSON)
        fewcast_ranking_json(&ranking, &text);
    else
        fewcast_describe_ranking(&ranking, format == FEWCAST_OUTPUT_HTML, &text);
    fewcast_locale_leave(before);
    free(ranking.predictions);
    if (text.failed) {
        fewcast_text_free(&text);
        return fewcast_out_of_memory(err);
    }
    *out = text.data;
    return FEWCAST_OK;
}

void fewcast_string_free(char *string) {
    free(string);
}
