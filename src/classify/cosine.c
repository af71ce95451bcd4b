/* The class mean with the largest cosine to the row. A zero vector has cosine 0 to everything. */
#include <math.h>
#include <string.h>

#include "classify/centroids.h"
#include "classify/linear.h"
#include "kernels/linalg.h"

/* A row of the pool is v = x - c, where x is the feature vector and c the centre, both in the
 * pool's scale. With n = m - c for the mean m, x . m = v . n + v . c + c . m. */
typedef struct {
    fewcast_linear linear; /* x . m / |m|, less v . c / |m| where the weights are on the shots */
    fewcast_centroids means;
    double *zero;            /* the features' origin, -c */
    double *inverse_lengths; /* of the means */
    double centre_norm;
} cosine_model;

/* Taking off the centre rounded each value, so a vector this short was zero. */
static double inverse_length(const cosine_model *model, double norm) {
    const double rounding = 2 * FEWCAST_ROUNDING;
    return norm > rounding * rounding * model->centre_norm ? 1 / sqrt(norm) : 0;
}

/* Turns the points of `means` into unit vectors about the features' origin. */
static void find_directions(const cosine_model *model, const fewcast_centroids *means, double *out,
                            double *inverse_lengths) {
    size_t width = means->training->shots.vectors.dimensions;
    for (size_t c = 0; c < means->training->ways; c++) {
        double *direction = out + c * width;
#pragma omp simd
        for (size_t j = 0; j < width; j++)
            direction[j] = means->points[c * width + j] + (means->origin[j] - model->zero[j]);
        double inverse =
            inverse_length(model, means->training->kernels->dot(direction, direction, width));
        for (size_t j = 0; j < width; j++)
            direction[j] *= inverse;
        inverse_lengths[c] = inverse;
    }
}

/* The rounding of the shots' products is divided by the mean's length, so that must not be small
 * beside the shots'. */
static bool products_serve(const cosine_model *model, const fewcast_training *training,
                           const double *zeros) {
    const fewcast_row_list *shots = &training->shots;
    size_t width = shots->vectors.dimensions;
    if (shots->count > width) return false;
    for (size_t i = 0; i < shots->count; i++) {
        double inverse = model->inverse_lengths[training->classes[i]];
        double norm =
            training->kernels->scaled_distance(fewcast_listed_row(shots, i), 1, zeros, width);
        if (norm * inverse * inverse > 100 || norm < 1e-20) return false;
    }
    return true;
}

static fewcast_status weigh_shots(cosine_model *model, const fewcast_training *training,
                                  fewcast_error *err) {
    size_t count = training->shots.count;
    size_t width = training->shots.vectors.dimensions;
    double *weights =
        fewcast_arena_take_zeroed(training->arena, training->ways * count, sizeof *weights);
    if (!weights) return fewcast_out_of_memory(err);
    for (size_t i = 0; i < count; i++) {
        size_t c = training->classes[i];
        weights[c * count + i] = model->inverse_lengths[c] / training->sizes[c];
    }
    for (size_t c = 0; c < training->ways; c++)
        model->linear.intercepts[c] =
            -training->kernels->dot(model->linear.of_axes + c * width, model->zero, width);
    model->linear.of_shots = weights;
    model->linear.of_axes = NULL;
    return FEWCAST_OK;
}

static fewcast_status fit(const fewcast_classifier *classifier, fewcast_training *training,
                          void **out, fewcast_error *err) {
    (void)classifier;
    const fewcast_vectors *vectors = &training->shots.vectors;
    size_t width = vectors->dimensions;
    size_t ways = training->ways;
    cosine_model *model = *out = fewcast_arena_take(training->arena, 1, sizeof *model);
    double *directions = fewcast_arena_take(training->arena, ways * width, sizeof(double));
    double *zeros = fewcast_arena_take_zeroed(training->arena, 2 * (width + ways), sizeof(double));
    if (!model || !directions || !zeros) return fewcast_out_of_memory(err);
    model->zero = zeros + width;
    model->inverse_lengths = model->zero + width;
    model->linear = (fewcast_linear){.training = training,
                                     .of_axes = directions,
                                     .origin = model->zero,
                                     .intercepts = model->inverse_lengths + ways};
    for (size_t j = 0; j < width; j++)
        model->zero[j] = -vectors->centre[j] * vectors->scale;
    model->centre_norm = training->kernels->dot(model->zero, model->zero, width);
    fewcast_status status = fewcast_centroids_fit(training, &model->means, err);
    if (status != FEWCAST_OK) return status;
    find_directions(model, &model->means, directions, model->inverse_lengths);
    return products_serve(model, training, zeros) ? weigh_shots(model, training, err) : FEWCAST_OK;
}

static fewcast_status score(const void *fitted, fewcast_queries *queries, double *scores,
                            fewcast_error *err) {
    const cosine_model *model = fitted;
    const fewcast_training *training = model->linear.training;
    size_t count = queries->tile.count;
    fewcast_query_norms norms;
    if (!fewcast_queries_norms(queries, training->arena, &norms)) return fewcast_out_of_memory(err);
    fewcast_status status = fewcast_linear_score(&model->linear, queries, scores, err);
    for (size_t i = 0; i < count && status == FEWCAST_OK; i++) {
        double inverse = inverse_length(model, norms.uncentred[i]);
        double along_centre = (norms.uncentred[i] - norms.centred[i] - model->centre_norm) / 2;
        if (model->linear.of_axes) along_centre = 0;
        for (size_t c = 0; c < training->ways; c++)
            scores[c * count + i] =
                (scores[c * count + i] + along_centre * model->inverse_lengths[c]) * inverse;
    }
    return status;
}

static fewcast_status score_without(const void *fitted, const uint32_t *held, size_t count,
                                    double *scores, fewcast_error *err) {
    const cosine_model *model = fitted;
    const fewcast_training *training = model->linear.training;
    size_t width = training->shots.vectors.dimensions;
    size_t ways = training->ways;
    fewcast_centroids rest;
    fewcast_row_list rows;
    fewcast_status status =
        fewcast_centroids_without(&model->means, held, count, &rest, &rows, err);
    if (status != FEWCAST_OK) return status;
    double *wide = fewcast_arena_take(training->arena, count * width + ways, sizeof *wide);
    if (!wide) return fewcast_out_of_memory(err);
    find_directions(model, &rest, rest.points, wide + count * width);
    fewcast_widen_rows(&rows, model->zero, wide);
    fewcast_dgemm(FEWCAST_A_BT, ways, count, width, rest.points, width, wide, width, scores, count);
    for (size_t i = 0; i < count; i++) {
        const double *row = wide + i * width;
        double inverse = inverse_length(model, training->kernels->dot(row, row, width));
        for (size_t c = 0; c < ways; c++)
            scores[c * count + i] *= inverse;
    }
    return FEWCAST_OK;
}

static double seconds(const fewcast_shape *shape, bool from_gram) {
    const fewcast_fit_size size = fewcast_typical_fit(shape);
    double streamed = (size.shots + 2 * size.ways) * size.dimensions;
    return fewcast_linear_seconds(shape, from_gram, streamed / FEWCAST_STREAM_RATE) +
           shape->ways * shape->queries * shape->dimensions / 2 / FEWCAST_STREAM_RATE;
}

const fewcast_classifier fewcast_cosine_classifier = {
    .name = "cosine",
    .description = "the class mean with the largest cosine",
    .seconds = seconds,
    .fold_seconds = fewcast_centroids_fold_seconds,
    .fit = fit,
    .score = score,
    .score_without = score_without,
};
