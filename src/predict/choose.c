/* Which estimators a prediction runs. */
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "predict/prediction.h"

/* A Gaussian estimator costs about ways^3. Up to the first bound all run, up to the second the
 * headline ones, and beyond it none, unless ScaLAPACK is asked for. */
enum { WAYS_FOR_ALL = 200, WAYS_FOR_SOME = 400 };

static bool applies(fewcast_estimator estimator, const fewcast_loaded *loaded,
                    fewcast_solver solver) {
    size_t ways = loaded->pool->classes;
    if (estimator.needs_queries) return false;
    bool too_wide = ways > WAYS_FOR_SOME && solver != FEWCAST_SOLVER_SCALAPACK;
    if (estimator.is_gaussian && ways > WAYS_FOR_ALL &&
        (too_wide || !estimator.headline || estimator.less_bias))
        return false;
    if (!estimator.needs_calibration) return true;
    fewcast_estimators alone = {&estimator, 1};
    return loaded->calibration &&
           fewcast_calibration_check(loaded->calibration, &alone, loaded->pool->dimensions, NULL) ==
               FEWCAST_OK;
}

static void add(fewcast_prediction *prediction, const fewcast_estimator *estimator,
                fewcast_solver solver) {
    fewcast_estimators *list = &prediction->estimators;
    if (fewcast_estimators_find(list, estimator->name) == list->count &&
        applies(*estimator, &prediction->loaded, solver))
        list->items[list->count++] = *estimator;
}

static fewcast_status choose_defaults(fewcast_prediction *prediction, fewcast_solver solver,
                                      fewcast_error *err) {
    const fewcast_loaded *loaded = &prediction->loaded;
    fewcast_estimators *out = &prediction->estimators;
    fewcast_estimators served = {0};
    if (loaded->calibration && loaded->calibration->estimators.length > 0) {
        fewcast_status status =
            fewcast_estimators_parse(loaded->calibration->estimators.data, &served, err);
        if (status != FEWCAST_OK) return status;
    }
    size_t count = fewcast_estimator_count();
    out->items = fewcast_alloc(count + served.count, sizeof *out->items);
    if (out->items) {
        /* The first is the main answer, and a calibrated one knows more. */
        for (int calibrated = 1; calibrated >= 0; calibrated--)
            for (size_t i = 0; i < count; i++) {
                const fewcast_estimator *row = fewcast_estimator_at(i);
                if (row->headline && row->needs_calibration == calibrated)
                    add(prediction, row, solver);
            }
        prediction->shown_estimators = out->count;
        for (size_t i = 0; i < count; i++)
            add(prediction, fewcast_estimator_at(i), solver);
        for (size_t i = 0; i < served.count; i++)
            add(prediction, &served.items[i], solver);
    }
    free(served.items);
    return out->items ? FEWCAST_OK : fewcast_out_of_memory(err);
}

fewcast_status fewcast_choose_estimators(fewcast_prediction *prediction,
                                         const fewcast_config *config, fewcast_error *err) {
    const fewcast_estimators *asked = &config->job.estimators;
    if (asked->count == 0) return choose_defaults(prediction, config->job.solver, err);
    const fewcast_loaded *loaded = &prediction->loaded;
    fewcast_estimators *out = &prediction->estimators;
    for (size_t i = 0; i < asked->count; i++) {
        const fewcast_estimator *estimator = &asked->items[i];
        if (estimator->needs_queries)
            return fewcast_fail(err, FEWCAST_BAD_INPUT,
                                "the estimator %s looks at the queries, so only a sweep can run it",
                                estimator->name);
        if (estimator->needs_calibration && !loaded->calibration)
            return fewcast_fail(err, FEWCAST_BAD_INPUT,
                                "the estimator %s needs --calibration FILE, which 'fewcast "
                                "calibrate' makes",
                                estimator->name);
    }
    out->items = fewcast_alloc(asked->count, sizeof *out->items);
    if (!out->items) return fewcast_out_of_memory(err);
    memcpy(out->items, asked->items, asked->count * sizeof *out->items);
    out->count = prediction->shown_estimators = asked->count;
    if (!loaded->calibration) return FEWCAST_OK;
    return fewcast_calibration_check(loaded->calibration, out, loaded->pool->dimensions, err);
}
