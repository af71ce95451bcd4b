#include "classify/linear.h"

#include "base/memory.h"
#include "kernels/linalg.h"

fewcast_status fewcast_linear_score(const void *model, fewcast_queries *queries, double *scores,
                                    fewcast_error *err) {
    const fewcast_linear *linear = model;
    const fewcast_training *training = linear->training;
    size_t ways = training->ways;
    size_t count = queries->tile.count;
    size_t padded = fewcast_round_up(count, FEWCAST_CELLS);
    double *sums = fewcast_arena_take(training->arena, ways * padded, sizeof *sums);
    if (!sums) return fewcast_out_of_memory(err);
    if (linear->of_shots) {
        const float *const *products = fewcast_queries_products(queries, training);
        if (!products) return fewcast_out_of_memory(err);
        const fewcast_combination job = {.sums = ways,
                                         .terms = training->shots.count,
                                         .count = padded,
                                         .weights = linear->of_shots,
                                         .weights_stride = training->shots.count,
                                         .narrow_rows = products,
                                         .out = sums};
        training->kernels->combine(&job);
    } else {
        size_t width = queries->tile.vectors.dimensions;
        double *rows = fewcast_arena_take(training->arena, count * width, sizeof *rows);
        if (!rows) return fewcast_out_of_memory(err);
        fewcast_widen_rows(&queries->tile, linear->origin, rows);
        fewcast_dgemm(FEWCAST_A_BT, ways, count, width, linear->of_axes, width, rows, width, sums,
                      padded);
    }
    for (size_t c = 0; c < ways; c++)
        for (size_t i = 0; i < count; i++)
            scores[c * count + i] = sums[c * padded + i] + linear->intercepts[c];
    return FEWCAST_OK;
}

double fewcast_linear_seconds(const fewcast_shape *shape, bool from_gram, double fit_seconds) {
    const fewcast_fit_size size = fewcast_typical_fit(shape);
    double rank = fewcast_fit_rank(&size);
    double queries = shape->ways * shape->queries;
    double each_step = fit_seconds +
                       (size.shots * rank + queries * shape->ways) / FEWCAST_PLAIN_RATE +
                       queries * rank * shape->ways / FEWCAST_DOUBLE_RATE;
    if (size.shots > size.dimensions)
        return shape->steps * (each_step + queries * rank / FEWCAST_STREAM_RATE);
    return shape->steps * (each_step + rank * rank * rank / 6 / FEWCAST_DOUBLE_RATE) +
           fewcast_query_products_seconds(shape, from_gram);
}
