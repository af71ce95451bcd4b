#include "estimate/calibration.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "classify/names.h"
#include "classify/table.h"

static void *copy_of(const void *items, size_t count, size_t size) {
    void *copy = fewcast_alloc(count, size);
    if (copy && count > 0) memcpy(copy, items, count * size);
    return copy;
}

static bool copy_list(const fewcast_list *list, fewcast_list *copy) {
    *copy = (fewcast_list){copy_of(list->values, list->count, sizeof *list->values), list->count};
    return copy->values != NULL;
}

static bool copy_preprocess(const fewcast_preprocess *preprocess, fewcast_preprocess *copy) {
    bool whole = true;
    *copy = *preprocess;
    for (size_t i = 0; i < copy->count; i++) {
        fewcast_step *step = &copy->steps[i];
        if (!step->mean) continue;
        step->mean = copy_of(step->mean, copy->dimensions, sizeof *step->mean);
        whole = whole && step->mean;
    }
    return whole;
}

fewcast_status fewcast_calibration_create(size_t dimensions, const fewcast_preprocess *preprocess,
                                          const fewcast_list *ways, const fewcast_list *shots,
                                          fewcast_calibration **out, fewcast_error *err) {
    *out = NULL;
    fewcast_calibration *calibration = fewcast_alloc(1, sizeof *calibration);
    if (!calibration) return fewcast_out_of_memory(err);
    calibration->dimensions = dimensions;
    if (!copy_list(ways, &calibration->ways) || !copy_list(shots, &calibration->shots) ||
        (preprocess && !copy_preprocess(preprocess, &calibration->preprocess))) {
        fewcast_calibration_free(calibration);
        return fewcast_out_of_memory(err);
    }
    *out = calibration;
    return FEWCAST_OK;
}

void fewcast_calibration_free(fewcast_calibration *calibration) {
    while (calibration) {
        fewcast_calibration *next = calibration->next;
        for (size_t i = 0; i < calibration->array_count; i++)
            free(calibration->arrays[i].values);
        free(calibration->arrays);
        fewcast_text_free(&calibration->estimators);
        free(calibration->ways.values);
        free(calibration->shots.values);
        fewcast_preprocess_clear(&calibration->preprocess);
        free(calibration);
        calibration = next;
    }
}

fewcast_status fewcast_calibration_append(fewcast_calibration *last, const char *classifier,
                                          fewcast_error *err) {
    fewcast_status status = fewcast_calibration_create(last->dimensions, &last->preprocess,
                                                       &last->ways, &last->shots, &last->next, err);
    if (status != FEWCAST_OK) return status;
    fewcast_calibration *added = last->next;
    (void)snprintf(added->classifier, sizeof added->classifier, "%s", classifier);
    added->unlabelled = last->unlabelled;
    added->mds = last->mds;
    fewcast_text_append(&added->estimators, last->estimators.data, last->estimators.length);
    return added->estimators.failed ? fewcast_out_of_memory(err) : FEWCAST_OK;
}

const char *fewcast_calibration_classifier(const fewcast_calibration *calibration) {
    return calibration->classifier[0] ? calibration->classifier
                                      : fewcast_default_classifier()->name;
}

const fewcast_calibration *fewcast_calibration_for(const fewcast_calibration *list,
                                                   const fewcast_classifier *classifier) {
    if (!list) return NULL;
    char name[FEWCAST_CLASSIFIER_NAME_SIZE];
    fewcast_classifier_canonical(classifier, name);
    while (list && strcmp(fewcast_calibration_classifier(list), name) != 0)
        list = list->next;
    return list;
}

fewcast_status fewcast_calibration_check_classifier(const fewcast_calibration *list,
                                                    const fewcast_classifier *classifier,
                                                    fewcast_error *err) {
    if (fewcast_calibration_for(list, classifier)) return FEWCAST_OK;
    fewcast_error_set(err,
                      "the calibration was not made for the classifier '%s'; add that to the "
                      "--classifiers of fewcast calibrate. It serves",
                      classifier->name);
    for (; list && err; list = list->next)
        fewcast_error_set(err, "%s %s%s", err->message, fewcast_calibration_classifier(list),
                          list->next ? "," : "");
    return FEWCAST_BAD_INPUT;
}

static const fewcast_calibration_array *find(const fewcast_calibration *calibration,
                                             const char *name) {
    for (size_t i = 0; i < calibration->array_count; i++)
        if (strcmp(calibration->arrays[i].name, name) == 0) return &calibration->arrays[i];
    return NULL;
}

fewcast_status fewcast_calibration_add(fewcast_calibration *calibration, const char *name,
                                       fewcast_array_scope scope, size_t length, double **values,
                                       fewcast_error *err) {
    if (strlen(name) >= FEWCAST_ARRAY_NAME || length == 0 || find(calibration, name))
        return fewcast_fail(err, FEWCAST_BAD_INPUT,
                            "the array '%s' is empty, repeated or has too long a name", name);
    fewcast_calibration_array *arrays =
        fewcast_realloc(calibration->arrays, calibration->array_count + 1, sizeof *arrays);
    if (!arrays) return fewcast_out_of_memory(err);
    calibration->arrays = arrays;

    size_t count = length;
    if (scope == FEWCAST_PER_CELL &&
        !fewcast_size_mul(length, fewcast_calibration_cells(calibration), &count))
        return fewcast_out_of_memory(err);
    *values = fewcast_alloc_aligned(count, sizeof **values);
    if (!*values) return fewcast_out_of_memory(err);
    for (size_t i = 0; i < count; i++)
        (*values)[i] = NAN;

    fewcast_calibration_array *array = &arrays[calibration->array_count++];
    *array = (fewcast_calibration_array){.scope = scope, .length = length, .values = *values};
    (void)snprintf(array->name, sizeof array->name, "%s", name);
    return FEWCAST_OK;
}

fewcast_status fewcast_calibration_get(const fewcast_calibration *calibration, const char *name,
                                       fewcast_array_scope scope, size_t length,
                                       const double **values, fewcast_error *err) {
    const fewcast_calibration_array *array = calibration ? find(calibration, name) : NULL;
    if (!array || array->scope != scope || array->length != length)
        return fewcast_fail(err, FEWCAST_BAD_INPUT,
                            "the calibration has no '%s' of length %zu for %s; make it again with "
                            "fewcast calibrate",
                            name, length, scope == FEWCAST_PER_CELL ? "each cell" : "the bank");
    *values = array->values;
    return FEWCAST_OK;
}

/* Harmonic means of equal shots come out within rounding of a whole number. */
static const double SAME_SHOTS = 1e-9;

/* The index of the last value not above `at`, or 0, and the weight of the value after it. */
static size_t bracket(const fewcast_list *axis, double at, double *upper_weight) {
    size_t lower = 0;
    while (lower + 1 < axis->count && axis->values[lower + 1] <= at * (1 + SAME_SHOTS))
        lower++;
    double value = axis->values[lower];
    bool between = lower + 1 < axis->count && at > value * (1 + SAME_SHOTS);
    *upper_weight = between ? log(at / value) / log(axis->values[lower + 1] / value) : 0;
    return lower;
}

fewcast_blend fewcast_calibration_blend(const fewcast_task *task) {
    const fewcast_calibration *calibration = task->calibration;
    size_t ways = task->set->ways;
    double shots = fewcast_harmonic_shots(fewcast_task_shots(task), ways);
    double more_ways = 0;
    double more_shots = 0;
    size_t row = bracket(&calibration->ways, (double)ways, &more_ways);
    size_t column = bracket(&calibration->shots, shots, &more_shots);
    fewcast_blend blend = {0};
    for (size_t w = 0; w < 2; w++) {
        for (size_t s = 0; s < 2; s++) {
            double weight = (w ? more_ways : 1 - more_ways) * (s ? more_shots : 1 - more_shots);
            if (weight <= 0) continue;
            blend.cells[blend.count] = (row + w) * calibration->shots.count + column + s;
            blend.weights[blend.count++] = weight;
        }
    }
    return blend;
}

double fewcast_harmonic_shots(const uint32_t *shots, size_t ways) {
    double sum = 0;
    for (size_t c = 0; c < ways; c++)
        sum += 1.0 / shots[c];
    return (double)ways / sum;
}

fewcast_status fewcast_calibration_at(const fewcast_task *task, const char *name, size_t length,
                                      double *out, fewcast_error *err) {
    const double *values = NULL;
    fewcast_status status =
        fewcast_calibration_get(task->calibration, name, FEWCAST_PER_CELL, length, &values, err);
    if (status != FEWCAST_OK) return status;
    fewcast_blend blend = fewcast_calibration_blend(task);
    for (size_t i = 0; i < length; i++) {
        double sum = 0;
        double weight = 0;
        for (size_t b = 0; b < blend.count; b++) {
            double value = values[blend.cells[b] * length + i];
            if (isnan(value)) continue;
            sum += blend.weights[b] * value;
            weight += blend.weights[b];
        }
        out[i] = weight > 0 ? sum / weight : NAN;
    }
    return FEWCAST_OK;
}

bool fewcast_calibration_serves(const fewcast_calibration *calibration, const char *estimator) {
    const char *name = calibration->estimators.data;
    while (name && *name) {
        size_t length = strcspn(name, ",");
        if (length == strlen(estimator) && memcmp(name, estimator, length) == 0) return true;
        name += length + (name[length] == ',');
    }
    return false;
}

fewcast_status fewcast_calibration_check(const fewcast_calibration *calibration,
                                         const fewcast_estimators *list, size_t dimensions,
                                         fewcast_error *err) {
    if (calibration->dimensions != dimensions)
        return fewcast_fail(err, FEWCAST_BAD_INPUT,
                            "the calibration was made for features of %zu dimensions, and these "
                            "have %zu",
                            calibration->dimensions, dimensions);
    for (size_t i = 0; i < list->count; i++) {
        const fewcast_estimator *estimator = &list->items[i];
        if (estimator->needs_calibration &&
            !fewcast_calibration_serves(calibration, estimator->name))
            return fewcast_fail(err, FEWCAST_BAD_INPUT,
                                "the calibration was not made for '%s'; add that to the "
                                "--estimators of fewcast calibrate. It serves %s",
                                estimator->name,
                                calibration->estimators.data ? calibration->estimators.data
                                                             : "none");
    }
    return FEWCAST_OK;
}

static void warn_of_edge(const char *side, unsigned edge, double asked, const char *unit,
                         fewcast_warnings *warnings) {
    asked = round(asked * 100) / 100;
    fewcast_warn(warnings, "the calibration %s at %u %s%s; its values there are used for %.6g %s%s",
                 side, edge, unit, edge == 1 ? "" : "s", asked, unit, asked == 1 ? "" : "s");
}

static void warn_outside(const fewcast_list *axis, const char *unit, double least, double most,
                         fewcast_warnings *warnings) {
    unsigned first = axis->values[0];
    unsigned last = axis->values[axis->count - 1];
    if (least < first * (1 - SAME_SHOTS)) warn_of_edge("starts", first, least, unit, warnings);
    if (most > last * (1 + SAME_SHOTS)) warn_of_edge("ends", last, most, unit, warnings);
}

void fewcast_calibration_warn_outside(const fewcast_calibration *calibration, size_t ways,
                                      double fewest_shots, double most_shots,
                                      fewcast_warnings *warnings) {
    warn_outside(&calibration->ways, "way", (double)ways, (double)ways, warnings);
    warn_outside(&calibration->shots, "shot", fewest_shots, most_shots, warnings);
}

void fewcast_calibration_warn_mds(const fewcast_calibration *calibration,
                                  const fewcast_estimators *list, fewcast_mds mds,
                                  fewcast_warnings *warnings) {
    for (size_t i = 0; i < list->count && calibration->mds != mds; i++) {
        const fewcast_estimator *estimator = &list->items[i];
        if (estimator->less_bias && estimator->is_gaussian &&
            estimator->distance != FEWCAST_DISTANCE_NAIVE)
            fewcast_warn(warnings,
                         "the calibration was made with --mds %s, so its biases do not fit the "
                         "Gaussian estimators of this run",
                         calibration->mds == FEWCAST_MDS_CLASSICAL ? "classical" : "smacof");
    }
}

void fewcast_calibration_warn_unlabelled(const fewcast_calibration *calibration,
                                         const fewcast_estimators *list,
                                         const fewcast_classifier *classifier, size_t rows,
                                         fewcast_warnings *warnings) {
    for (size_t i = 0; i < list->count && calibration->unlabelled != rows; i++) {
        const fewcast_estimator *estimator = &list->items[i];
        if (estimator->needs_calibration &&
            (estimator->has_forecast || estimator->needs_unlabelled || classifier->transductive))
            fewcast_warn(
                warnings,
                "the calibration was made with %zu unlabelled rows a task, and is used with "
                "%zu, so its corrections may not fit; make it with --unlabelled %zu",
                calibration->unlabelled, rows, rows);
    }
}

fewcast_cell_line fewcast_fit_cell_line(const fewcast_calibration_samples *samples, const float *x,
                                        size_t cell) {
    const float *y = samples->true_accuracy;
    fewcast_cell_line fit = {0};
    double used = 0;
    double squares = 0;
    double cross = 0;
    for (size_t i = cell * samples->episodes; i < (cell + 1) * samples->episodes; i++) {
        if (!isfinite(x[i]) || !isfinite(y[i])) continue;
        double step = x[i] - fit.mean_x;
        used++;
        fit.mean_x += step / used;
        fit.mean_y += (y[i] - fit.mean_y) / used;
        squares += step * (x[i] - fit.mean_x);
        cross += step * (y[i] - fit.mean_y);
    }
    if (used == 0) return (fewcast_cell_line){NAN, NAN, NAN};
    fit.slope = squares > 0 ? cross / squares : 0;
    return fit;
}
