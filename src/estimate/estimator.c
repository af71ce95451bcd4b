#include "estimate/estimator.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "estimate/baselines.h"
#include "estimate/calibrated.h"
#include "estimate/fewcast/forecast.h"
#include "estimate/gaussian.h"

#define GAUSSIAN(NAME, DISTANCE, COVARIANCE)                                                       \
    {                                                                                              \
        NAME, fewcast_estimate_gaussian, .is_gaussian = true,                                      \
                                         .distance = FEWCAST_DISTANCE_##DISTANCE,                  \
                                         .covariance = FEWCAST_COVARIANCE_##COVARIANCE             \
    }

static const fewcast_estimator TABLE[] = {
    {.name = "fewcast", .estimate = fewcast_estimate_fewcast, .has_interval = true},
    {.name = "fewcast+cal",
     .estimate = fewcast_estimate_fewcast_calibrated,
     .has_interval = true,
     .needs_calibration = true,
     .calibrator = &fewcast_forecast_calibrator},
    GAUSSIAN("paper", PAPER, BY_RULE),
    GAUSSIAN("paper-identity", PAPER, IDENTITY),
    GAUSSIAN("paper-shared", PAPER, SHARED),
    GAUSSIAN("paper-isotropic", PAPER, ISOTROPIC),
    GAUSSIAN("paper-full", PAPER, FULL),
    GAUSSIAN("projected", PROJECTED, BY_RULE),
    GAUSSIAN("projected-identity", PROJECTED, IDENTITY),
    GAUSSIAN("projected-shared", PROJECTED, SHARED),
    GAUSSIAN("projected-isotropic", PROJECTED, ISOTROPIC),
    GAUSSIAN("projected-full", PROJECTED, FULL),
    GAUSSIAN("naive", NAIVE, BY_RULE),
    GAUSSIAN("naive-identity", NAIVE, IDENTITY),
    GAUSSIAN("naive-shared", NAIVE, SHARED),
    GAUSSIAN("naive-isotropic", NAIVE, ISOTROPIC),
    GAUSSIAN("naive-full", NAIVE, FULL),
    {.name = "loo", .estimate = fewcast_estimate_loo},
    {.name = "loo-single", .estimate = fewcast_estimate_loo_single},
    {.name = "db",
     .estimate = fewcast_estimate_db,
     .needs_calibration = true,
     .calibrator = &fewcast_db_calibrator},
    {.name = "constant",
     .estimate = fewcast_estimate_constant,
     .needs_calibration = true,
     .calibrator = &fewcast_constant_calibrator},
    {.name = "oracle",
     .estimate = fewcast_estimate_oracle,
     .needs_queries = true,
     .distance = FEWCAST_DISTANCE_NAIVE,
     .covariance = FEWCAST_COVARIANCE_ISOTROPIC},
};
enum { ROWS = sizeof TABLE / sizeof *TABLE };

const fewcast_estimator *fewcast_estimator_table(size_t *count) {
    *count = ROWS;
    return TABLE;
}

static const fewcast_estimator *find_row(const char *name, size_t length) {
    for (size_t i = 0; i < ROWS; i++)
        if (strlen(TABLE[i].name) == length && strncmp(TABLE[i].name, name, length) == 0)
            return &TABLE[i];
    return NULL;
}

static fewcast_status refuse_name(const char *name, fewcast_error *err) {
    const char *names[ROWS];
    fewcast_text known = {0};
    for (size_t i = 0; i < ROWS; i++) {
        names[i] = TABLE[i].name;
        if (!TABLE[i].is_gaussian || TABLE[i].covariance == FEWCAST_COVARIANCE_BY_RULE)
            fewcast_text_printf(&known, "%s%s", known.length ? ", " : "", names[i]);
    }
    size_t nearest = fewcast_nearest_name(name, names, ROWS);
    if (nearest < ROWS)
        fewcast_error_set(err, "unknown estimator '%s'; did you mean '%s'?", name, names[nearest]);
    else
        fewcast_error_set(err,
                          "unknown estimator '%s': choose from %s. A Gaussian one may end in "
                          "-identity, -shared, -isotropic or -full, and +cal applies a calibration",
                          name, known.failed ? "those of --help" : known.data);
    fewcast_text_free(&known);
    return FEWCAST_BAD_INPUT;
}

static fewcast_status look_up(const char *text, size_t length, fewcast_estimator *out,
                              fewcast_error *err) {
    static const char suffix[] = FEWCAST_CALIBRATED_SUFFIX;
    char name[2 * sizeof out->name] = {0};
    length = fewcast_min(length, sizeof name - 1);
    for (size_t i = 0; i < length; i++)
        name[i] = (char)tolower((unsigned char)text[i]);
    const fewcast_estimator *row = find_row(name, length);
    if (row) {
        *out = *row;
        return FEWCAST_OK;
    }
    size_t stem = length - strlen(suffix);
    if (length > strlen(suffix) && strcmp(name + stem, suffix) == 0) row = find_row(name, stem);
    if (!row) return refuse_name(name, err);
    if (row->needs_calibration)
        return fewcast_fail(err, FEWCAST_BAD_INPUT, "'%s' is calibrated already: leave out +cal",
                            row->name);
    *out = *row;
    memcpy(out->name + stem, suffix, sizeof suffix);
    out->needs_calibration = out->less_bias = true;
    return FEWCAST_OK;
}

fewcast_status fewcast_estimators_parse(const char *text, fewcast_estimators *list,
                                        fewcast_error *err) {
    static const char separators[] = ", \t\n";
    /* Repeats are dropped, so each row appears at most twice: plain, and with +cal. */
    fewcast_estimators parsed = {fewcast_alloc(2 * ROWS + 1, sizeof(fewcast_estimator)), 0};
    if (!parsed.items) return fewcast_out_of_memory(err);
    fewcast_status status = FEWCAST_OK;
    for (text += strspn(text, separators); *text; text += strspn(text, separators)) {
        size_t length = strcspn(text, separators);
        fewcast_estimator *next = &parsed.items[parsed.count];
        status = look_up(text, length, next, err);
        if (status != FEWCAST_OK) break;
        if (fewcast_estimators_find(&parsed, next->name) == parsed.count) parsed.count++;
        text += length;
    }
    if (status == FEWCAST_OK && parsed.count == 0)
        status = fewcast_fail(err, FEWCAST_BAD_INPUT, "the list of estimators is empty");
    if (status != FEWCAST_OK) {
        free(parsed.items);
        return status;
    }
    free(list->items);
    *list = parsed;
    return FEWCAST_OK;
}

size_t fewcast_estimators_find(const fewcast_estimators *list, const char *name) {
    size_t index = 0;
    while (index < list->count && strcmp(list->items[index].name, name) != 0)
        index++;
    return index;
}

void fewcast_estimators_want(const fewcast_estimators *list, fewcast_task *task) {
    for (size_t i = 0; i < list->count; i++) {
        const fewcast_estimator *estimator = &list->items[i];
        if (estimator->is_gaussian)
            task->gaussians
                .wanted[estimator->distance][fewcast_gaussian_covariance(estimator, task)] = true;
    }
}

fewcast_status fewcast_estimators_run(const fewcast_estimators *list, fewcast_task *task,
                                      fewcast_estimate *out, fewcast_error *err) {
    fewcast_estimators_want(list, task);
    fewcast_status status = FEWCAST_OK;
    for (size_t i = 0; i < list->count && status == FEWCAST_OK; i++) {
        const fewcast_estimator *estimator = &list->items[i];
        out[i] = (fewcast_estimate){NAN, NAN, NAN};
        status = estimator->estimate(estimator, task, &out[i], err);
        if (status == FEWCAST_OK && estimator->less_bias)
            status = fewcast_subtract_bias(estimator, task, &out[i], err);
    }
    return status;
}
