/* Penalised least squares on targets of 1 and -1, as scikit-learn's RidgeClassifier. */
#include <string.h>

#include "classify/coordinates.h"
#include "kernels/linalg.h"
#include "kernels/symmetric.h"

typedef struct {
    fewcast_linear linear;
    double penalty;
    double *factor, *weights; /* of the normal equations, and their solution */
} ridge_model;

static double target(const fewcast_training *training, size_t shot, size_t c) {
    return training->classes[shot] == c ? 1 : -1;
}

/* `kept` is NULL, or 1 for each shot to fit to and 0 for the others. */
static fewcast_status solve(const fewcast_training *training, const double *kept,
                            ridge_model *model, fewcast_error *err) {
    const fewcast_design *design = &training->coordinates->design;
    size_t ways = training->ways;
    size_t stride = design->stride;
    model->factor =
        fewcast_arena_take(training->arena, design->columns * design->columns, sizeof(double));
    model->weights =
        fewcast_arena_take_zeroed(training->arena, (ways + 1) * stride, sizeof(double));
    if (!model->factor || !model->weights) return fewcast_out_of_memory(err);
    fewcast_status status =
        fewcast_design_factor(design, kept, model->penalty, model->factor, training->arena, err);
    if (status != FEWCAST_OK) return status;
    double *total = model->weights + ways * stride;
    for (size_t i = 0; i < design->rows; i++)
        training->kernels->add_scaled(kept ? 2 * kept[i] : 2, design->values + i * stride, stride,
                                      model->weights + training->classes[i] * stride);
    for (size_t c = 0; c < ways; c++)
        training->kernels->add_scaled(0.5, model->weights + c * stride, stride, total);
    for (size_t c = 0; c < ways; c++)
        training->kernels->add_scaled(-1, total, stride, model->weights + c * stride);
    fewcast_solve_factored(design->columns, model->factor, model->weights, ways, stride);
    return FEWCAST_OK;
}

static fewcast_status fit(const fewcast_classifier *classifier, fewcast_training *training,
                          void **out, fewcast_error *err) {
    ridge_model *model = *out = fewcast_arena_take(training->arena, 1, sizeof *model);
    if (!model) return fewcast_out_of_memory(err);
    model->penalty = classifier->parameters[0].value;
    fewcast_status status = solve(training, NULL, model, err);
    if (status != FEWCAST_OK) return status;
    return fewcast_linear_from_coordinates(training, model->weights, &model->linear, err);
}

static fewcast_status refit(const ridge_model *model, const uint32_t *held, size_t count,
                            double *scores, fewcast_error *err) {
    const fewcast_training *training = model->linear.training;
    double *kept = fewcast_arena_take(training->arena, training->shots.count, sizeof *kept);
    if (!kept) return fewcast_out_of_memory(err);
    for (size_t i = 0; i < training->shots.count; i++)
        kept[i] = 1;
    for (size_t i = 0; i < count; i++)
        kept[held[i]] = 0;
    ridge_model rest = {.penalty = model->penalty};
    fewcast_status status = solve(training, kept, &rest, err);
    if (status == FEWCAST_OK)
        fewcast_design_score(&training->coordinates->design, rest.weights, training->ways, held,
                             count, scores);
    return status;
}

/* By the Woodbury identity, the held-out residuals are (I - H)^-1 times the fitted ones, where H
 * is those shots' block of the hat matrix. */
static fewcast_status score_without(const void *fitted, const uint32_t *held, size_t count,
                                    double *scores, fewcast_error *err) {
    /* Below this, I - H has lost too many digits to cancellation. */
    const double least_pivot = 1e-7;
    const ridge_model *model = fitted;
    const fewcast_training *training = model->linear.training;
    const fewcast_design *design = &training->coordinates->design;
    size_t order = design->columns;
    if (count > order) return refit(model, held, count, scores, err);
    double *whitened = fewcast_arena_take(training->arena, count * order, sizeof *whitened);
    double *block = fewcast_arena_take(training->arena, count * count, sizeof *block);
    if (!whitened || !block) return fewcast_out_of_memory(err);
    for (size_t i = 0; i < count; i++)
        memcpy(whitened + i * order, design->values + held[i] * design->stride,
               order * sizeof *whitened);
    fewcast_solve_lower(order, model->factor, whitened, count, order);
    fewcast_dgemm(FEWCAST_A_BT, count, count, order, whitened, order, whitened, order, block,
                  count);
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j < count; j++)
            block[i * count + j] = (i == j) - block[i * count + j];
    if (!fewcast_cholesky(count, block, least_pivot)) return refit(model, held, count, scores, err);

    fewcast_design_score(design, model->weights, training->ways, held, count, scores);
    for (size_t c = 0; c < training->ways; c++)
        for (size_t i = 0; i < count; i++)
            scores[c * count + i] -= target(training, held[i], c);
    fewcast_solve_factored(count, block, scores, training->ways, count);
    for (size_t c = 0; c < training->ways; c++)
        for (size_t i = 0; i < count; i++)
            scores[c * count + i] += target(training, held[i], c);
    return FEWCAST_OK;
}

static double fit_seconds(const fewcast_fit_size *size) {
    double rank = fewcast_fit_rank(size);
    return rank * rank * (size->shots / 2 + rank / 6 + size->ways) / FEWCAST_DOUBLE_RATE +
           5 * rank * rank / FEWCAST_PLAIN_RATE;
}

static double fold_seconds(const fewcast_fit_size *size, double held) {
    double rank = fewcast_fit_rank(size);
    double scoring = held * rank * size->ways / FEWCAST_STREAM_RATE;
    if (held > rank) return fit_seconds(size) + scoring;
    return scoring + rank * rank * (0.5 / FEWCAST_STREAM_RATE + held / FEWCAST_DOUBLE_RATE);
}

static double seconds(const fewcast_shape *shape, bool from_gram) {
    const fewcast_fit_size size = fewcast_typical_fit(shape);
    return fewcast_linear_seconds(shape, from_gram, fit_seconds(&size));
}

const fewcast_classifier fewcast_ridge_classifier = {
    .name = "ridge",
    .description = "penalised least squares, as scikit-learn's RidgeClassifier",
    .parameters = {{"alpha", 1, 1e-9, 1e9, false}},
    .follows_class_sizes = true,
    .seconds = seconds,
    .fold_seconds = fold_seconds,
    .needs_coordinates = true,
    .fit = fit,
    .score = fewcast_linear_score,
    .score_without = score_without,
};
