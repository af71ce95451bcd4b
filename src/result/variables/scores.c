/* MAPE and the other scores of an estimator. */
#include <string.h>

#include "numerics/score.h"
#include "result/variable.h"

static void add(void *state, const double *const *inputs, size_t episodes) {
    fewcast_errors_add_run(state, inputs[0], inputs[1], episodes);
}

static void finish(const void *state, bool disjoint, double *outputs) {
    fewcast_score score = fewcast_errors_score(state, disjoint);
    const double values[] = {score.mape, score.mape_ci95,   score.bias,
                             score.rmse, score.correlation, (double)score.episodes_used};
    memcpy(outputs, values, sizeof values);
}

const fewcast_aggregate fewcast_aggregate_scores = {
    {"predicted_accuracy", "true_accuracy"}, sizeof(fewcast_errors), add, finish};
