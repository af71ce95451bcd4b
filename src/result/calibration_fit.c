#include "result/calibration_fit.h"

#include <stdlib.h>

#include "base/memory.h"
#include "estimate/bias.h"
#include "result/reader.h"

enum { EPISODES_A_READ = 4096 };

static size_t task_count(const fewcast_result *result) {
    return result->ways.count * result->shots.count * result->episodes;
}

/* Writes cells x episodes values. */
static fewcast_status read_variable(const fewcast_result *result, const char *variable,
                                    fewcast_result_index column, float *out, fewcast_error *err) {
    double values[EPISODES_A_READ];
    for (size_t index = 0; index < result->ways.count * result->shots.count; index++) {
        fewcast_result_index cell = fewcast_result_cell(result, index);
        cell.at[FEWCAST_DIM_CLASSIFIER] = column.at[FEWCAST_DIM_CLASSIFIER];
        cell.at[FEWCAST_DIM_ESTIMATOR] = column.at[FEWCAST_DIM_ESTIMATOR];
        for (uint64_t first = 0; first < result->episodes; first += EPISODES_A_READ) {
            size_t count = fewcast_min(result->episodes - first, EPISODES_A_READ);
            fewcast_status status =
                fewcast_result_read(result, variable, cell, first, count, values, err);
            if (status != FEWCAST_OK) return status;
            for (size_t i = 0; i < count; i++)
                *out++ = (float)values[i];
        }
    }
    return FEWCAST_OK;
}

static fewcast_status fit_estimator(const fewcast_result *result, const float *truth,
                                    const fewcast_estimator *estimator, fewcast_result_index column,
                                    fewcast_calibration *calibration, fewcast_error *err) {
    static const char *const PREDICTION[] = {"predicted_accuracy"};
    const fewcast_calibrator *calibrator = estimator->calibrator;
    const char *const *names = calibrator ? calibrator->measure_names : PREDICTION;
    size_t count = calibrator ? calibrator->measure_count : 1;
    float *measures = fewcast_alloc(task_count(result), count * sizeof *measures);
    if (!measures) return fewcast_out_of_memory(err);
    fewcast_status status = FEWCAST_OK;
    for (size_t m = 0; status == FEWCAST_OK && m < count; m++)
        status = read_variable(result, names[m], column, measures + m * task_count(result), err);
    fewcast_calibration_samples samples = {result->episodes, truth, measures};
    if (status == FEWCAST_OK)
        status = calibrator ? calibrator->fit(&samples, calibration, err)
                            : fewcast_fit_bias(estimator, &samples, calibration, err);
    free(measures);
    return status;
}

fewcast_status fewcast_calibration_fit(const char *result_path, const fewcast_estimators *served,
                                       fewcast_calibration *calibration, fewcast_error *err) {
    fewcast_result *result = NULL;
    fewcast_status status = fewcast_result_open(result_path, &result, err);
    if (status != FEWCAST_OK) return status;
    float *truth = fewcast_alloc(task_count(result), sizeof *truth);
    if (!truth)
        status = fewcast_out_of_memory(err);
    else if (result->ways.count != calibration->ways.count ||
             result->shots.count != calibration->shots.count)
        status =
            fewcast_fail(err, FEWCAST_FAILED, "%s is not this calibration's sweep", result_path);

    fewcast_result_index column = {0};
    for (; status == FEWCAST_OK && calibration; calibration = calibration->next) {
        status = read_variable(result, "true_accuracy", column, truth, err);
        column.at[FEWCAST_DIM_ESTIMATOR] = 0;
        for (size_t i = 0; status == FEWCAST_OK && i < served->count; i++) {
            status = fit_estimator(result, truth, &served->items[i], column, calibration, err);
            column.at[FEWCAST_DIM_ESTIMATOR] += !served->items[i].calibrator;
        }
        column.at[FEWCAST_DIM_CLASSIFIER]++;
    }
    free(truth);
    fewcast_result_close(result);
    return status;
}
