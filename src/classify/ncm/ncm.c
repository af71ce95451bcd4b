/* Nearest class mean, under the Euclidean distance. */
#include "classify/centroids.h"
#include "classify/ncm/count.h"
#include "classify/ncm/held_out.h"
#include "classify/table.h"

static fewcast_status fit(const fewcast_classifier *classifier, fewcast_training *training,
                          void **model, fewcast_error *err) {
    (void)classifier;
    fewcast_centroids *means = *model = fewcast_arena_take(training->arena, 1, sizeof *means);
    return means ? fewcast_centroids_fit(training, means, err) : fewcast_out_of_memory(err);
}

static fewcast_status score(const void *model, fewcast_queries *queries, double *scores,
                            fewcast_error *err) {
    return fewcast_centroids_score(model, &queries->tile, scores, err);
}

static fewcast_status score_without(const void *model, const uint32_t *held, size_t count,
                                    double *scores, fewcast_error *err) {
    fewcast_centroids rest;
    fewcast_row_list rows;
    fewcast_status status = fewcast_centroids_without(model, held, count, &rest, &rows, err);
    return status == FEWCAST_OK ? fewcast_centroids_score(&rest, &rows, scores, err) : status;
}

static double seconds(const fewcast_shape *shape, bool from_gram) {
    double ways = shape->ways;
    if (from_gram)
        return ways * ways * shape->most_shots * (shape->class_size + 100) / FEWCAST_STREAM_RATE;
    double shots = ways * shape->most_shots;
    double terms = (ways - 1) * shape->steps;
    bool nested = fewcast_nesting_pays((size_t)ways, (size_t)shots, (size_t)shape->steps,
                                       (size_t)shape->dimensions);
    return terms * ways * shape->queries * (shape->dimensions + 8) / FEWCAST_PRODUCT_RATE +
           (ways * shape->queries + shots) * shape->dimensions / FEWCAST_STREAM_RATE +
           (nested ? fewcast_products_seconds(shots, shape->dimensions) : 0);
}

const fewcast_classifier fewcast_ncm_classifier = {
    .name = "ncm",
    .description = "nearest class mean",
    .is_nearest_mean = true,
    .seconds = seconds,
    .fold_seconds = fewcast_centroids_fold_seconds,
    .fit = fit,
    .score = score,
    .score_without = score_without,
    .count_correct = fewcast_ncm_count_correct,
    .hold_out = fewcast_ncm_hold_out,
};
