/* Class means refined by soft assignments of rows without labels (Ren et al., arXiv 1803.00676).
 * The softmax's temperature is relative to the rows' own distances, so no unit matters. */
#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "classify/centroids.h"
#include "kernels/linalg.h"

enum { ITERATIONS, TEMPERATURE };
enum { USUAL_ITERATIONS = 3, TILE = FEWCAST_QUERY_TILE };

typedef struct {
    const fewcast_classifier *classifier;
    fewcast_centroids means, refined;
} kmeans_model;

/* Turns scores (ways x count) into each row's shares. The unit is the mean, over rows and classes,
 * of how far a score lies below the row's best. */
static void assign(double *scores, size_t ways, size_t count, double temperature) {
    double total = 0;
    double rounding = 0;
    for (size_t i = 0; i < count; i++) {
        double best = -INFINITY;
        for (size_t c = 0; c < ways; c++)
            best = scores[c * count + i] > best ? scores[c * count + i] : best;
        for (size_t c = 0; c < ways; c++)
            total -= scores[c * count + i] -= best;
        rounding += FEWCAST_DOUBLE_ROUNDING * (double)ways * fabs(best);
    }
    /* Where the points coincide, the unit would be rounding error. */
    double sharpness = total > rounding ? (double)(ways * count) / (temperature * total) : 0;
    for (size_t i = 0; i < count; i++) {
        double sum = 0;
        for (size_t c = 0; c < ways; c++) {
            double exponent = sharpness * scores[c * count + i];
            sum += scores[c * count + i] = exponent > -100 ? exp(exponent) : 0;
        }
        for (size_t c = 0; c < ways; c++)
            scores[c * count + i] /= sum;
    }
}

/* A point becomes the weighted mean of its class's shots and its shares of the rows. */
static void move_points(const fewcast_centroids *means, const fewcast_row_list *rows,
                        const double *shares, double *wide, double *points) {
    size_t ways = means->training->ways;
    size_t width = rows->vectors.dimensions;
    for (size_t c = 0; c < ways; c++)
        for (size_t j = 0; j < width; j++)
            points[c * width + j] = means->sizes[c] * means->points[c * width + j];
    for (size_t first = 0; first < rows->count; first += TILE) {
        const fewcast_row_list tile = fewcast_some_rows(rows, first, TILE);
        fewcast_widen_rows(&tile, means->origin, wide);
        fewcast_dgemm_add(FEWCAST_A_B, ways, width, tile.count, shares + first, rows->count, wide,
                          width, points, width);
    }
    for (size_t c = 0; c < ways; c++) {
        double weight = means->sizes[c];
        for (size_t i = 0; i < rows->count; i++)
            weight += shares[c * rows->count + i];
        double inverse = 1 / weight;
        for (size_t j = 0; j < width; j++)
            points[c * width + j] *= inverse;
    }
}

/* Learns from the unlabelled rows, or without any from those to be labelled. */
static fewcast_status refine(const fewcast_classifier *classifier, const fewcast_centroids *means,
                             const fewcast_row_list *to_label, fewcast_centroids *out,
                             fewcast_error *err) {
    const fewcast_training *training = means->training;
    const fewcast_row_list *rows = &training->request->unlabelled;
    if (rows->count == 0) rows = to_label;
    size_t ways = training->ways;
    size_t width = rows->vectors.dimensions;
    *out = *means;
    double *points = fewcast_arena_take(training->arena, ways * width, sizeof *points);
    double *shares = fewcast_arena_take(training->arena, ways * rows->count, sizeof *shares);
    double *wide =
        fewcast_arena_take(training->arena, fewcast_min(rows->count, TILE) * width, sizeof *wide);
    if (!points || !shares || !wide) return fewcast_out_of_memory(err);
    for (size_t left = (size_t)classifier->parameters[ITERATIONS].value; left > 0; left--) {
        fewcast_status status = fewcast_training_poll(training, err);
        if (status == FEWCAST_OK) status = fewcast_centroids_score(out, rows, shares, err);
        if (status != FEWCAST_OK) return status;
        assign(shares, ways, rows->count, classifier->parameters[TEMPERATURE].value);
        move_points(means, rows, shares, wide, points);
        out->points = points;
    }
    return FEWCAST_OK;
}

static fewcast_status fit(const fewcast_classifier *classifier, fewcast_training *training,
                          void **out, fewcast_error *err) {
    kmeans_model *model = *out = fewcast_arena_take(training->arena, 1, sizeof *model);
    if (!model) return fewcast_out_of_memory(err);
    model->classifier = classifier;
    training->iterations = (size_t)classifier->parameters[ITERATIONS].value;
    fewcast_status status = fewcast_centroids_fit(training, &model->means, err);
    if (status != FEWCAST_OK || !training->queries) return status;
    return refine(classifier, &model->means, training->queries, &model->refined, err);
}

static fewcast_status score(const void *fitted, fewcast_queries *queries, double *scores,
                            fewcast_error *err) {
    const kmeans_model *model = fitted;
    return fewcast_centroids_score(&model->refined, &queries->tile, scores, err);
}

static fewcast_status score_without(const void *fitted, const uint32_t *held, size_t count,
                                    double *scores, fewcast_error *err) {
    const kmeans_model *model = fitted;
    fewcast_centroids rest;
    fewcast_centroids refined;
    fewcast_row_list rows;
    fewcast_status status =
        fewcast_centroids_without(&model->means, held, count, &rest, &rows, err);
    if (status == FEWCAST_OK) status = refine(model->classifier, &rest, &rows, &refined, err);
    return status == FEWCAST_OK ? fewcast_centroids_score(&refined, &rows, scores, err) : status;
}

static double fold_seconds(const fewcast_fit_size *size, double held) {
    double rows = size->unlabelled > 0 ? size->unlabelled : held;
    double iterations = size->iterations > 0 ? size->iterations : USUAL_ITERATIONS;
    return fewcast_centroids_fold_seconds(size, held) +
           iterations * (2 * fewcast_centroids_fold_seconds(size, rows) +
                         10 * size->ways * rows / FEWCAST_PLAIN_RATE);
}

static double seconds(const fewcast_shape *shape, bool from_gram) {
    (void)from_gram;
    const fewcast_fit_size size = fewcast_typical_fit(shape);
    return shape->steps * (fold_seconds(&size, shape->ways * shape->queries) +
                           size.shots * size.dimensions / FEWCAST_STREAM_RATE);
}

const fewcast_classifier fewcast_soft_kmeans_classifier = {
    .name = "soft-kmeans",
    .description = "class means refined by the unlabelled rows, or else by the queries",
    .parameters = {[ITERATIONS] = {"iterations", USUAL_ITERATIONS, 1, 1000, true},
                   [TEMPERATURE] = {"temperature", 0.2, 1e-3, 1e3, false}},
    .transductive = true,
    .seconds = seconds,
    .fold_seconds = fold_seconds,
    .fit = fit,
    .score = score,
    .score_without = score_without,
};
