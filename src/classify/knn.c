/* The vote of the k nearest shots, as scikit-learn's KNeighborsClassifier. Of shots at the same
 * distance the earlier is nearer, and a tied vote goes to the first class. Distances come from
 * products in single precision, and those that rounding could misplace are computed again. */
#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "classify/queries.h"
#include "kernels/kernels.h"

typedef struct {
    const fewcast_training *training;
    size_t neighbours;
    double *norms; /* of the shots */
    double longest;
} knn_model;

/* One row's search. */
typedef struct {
    const knn_model *model;
    size_t neighbours;
    double *distances; /* a shot: squared, and infinite for one that is held out */
    uint32_t *nearest; /* `neighbours` and one more, nearest first */
    double *point;     /* dimensions */
} search;

static fewcast_status fit(const fewcast_classifier *classifier, fewcast_training *training,
                          void **out, fewcast_error *err) {
    const fewcast_row_list *shots = &training->shots;
    size_t width = shots->vectors.dimensions;
    knn_model *model = *out = fewcast_arena_take(training->arena, 1, sizeof *model);
    double *zeros = fewcast_arena_take_zeroed(training->arena, width + shots->count, sizeof *zeros);
    if (!model || !zeros) return fewcast_out_of_memory(err);
    *model = (knn_model){training, (size_t)classifier->parameters[0].value, zeros + width, 0};
    for (size_t i = 0; i < shots->count; i++) {
        model->norms[i] =
            training->kernels->scaled_distance(fewcast_listed_row(shots, i), 1, zeros, width);
        model->longest = fmax(model->longest, sqrt(model->norms[i]));
    }
    return FEWCAST_OK;
}

static bool begin_search(search *s, const knn_model *model, size_t held) {
    const fewcast_row_list *shots = &model->training->shots;
    fewcast_arena *arena = model->training->arena;
    size_t neighbours = fewcast_min(model->neighbours, shots->count - held);
    *s = (search){model, neighbours, fewcast_arena_take(arena, shots->count, sizeof(double)),
                  fewcast_arena_take(arena, neighbours + 1, sizeof(uint32_t)),
                  fewcast_arena_take(arena, shots->vectors.dimensions, sizeof(double))};
    return s->distances && s->nearest && s->point;
}

/* Returns the distance of the nearest shot that is left out. */
static double find_nearest(const search *s) {
    size_t found = 0;
    double limit = INFINITY;
    for (uint32_t shot = 0; shot < s->model->training->shots.count; shot++) {
        double distance = s->distances[shot];
        if (distance >= limit) continue;
        size_t place = found <= s->neighbours ? found++ : s->neighbours;
        for (; place > 0 && s->distances[s->nearest[place - 1]] > distance; place--)
            s->nearest[place] = s->nearest[place - 1];
        s->nearest[place] = shot;
        if (found > s->neighbours) limit = s->distances[s->nearest[s->neighbours]];
    }
    return limit;
}

/* The most that the difference of two distances errs by. Products can also underflow. */
static double rounding_of(const knn_model *model, double norm) {
    double relative = fewcast_product_rounding(model->training->shots.vectors.dimensions);
    return 4 * relative * sqrt(norm) * model->longest + 1e-36 +
           FEWCAST_DOUBLE_ROUNDING * (norm + model->longest * model->longest);
}

static void measure_again(const search *s, const float *row, double near, double rounding) {
    const fewcast_row_list *shots = &s->model->training->shots;
    size_t width = shots->vectors.dimensions;
    for (size_t j = 0; j < width; j++)
        s->point[j] = row[j];
    for (size_t i = 0; i < shots->count; i++)
        if (fabs(s->distances[i] - near) <= 2 * rounding)
            s->distances[i] = s->model->training->kernels->scaled_distance(
                fewcast_listed_row(shots, i), 1, s->point, width);
}

static void vote(const search *s, const float *row, double norm, double *scores, size_t stride) {
    const fewcast_training *training = s->model->training;
    double next = find_nearest(s);
    double last = s->distances[s->nearest[s->neighbours - 1]];
    double rounding = rounding_of(s->model, norm);
    if (next - last <= rounding) {
        measure_again(s, row, last, rounding);
        find_nearest(s);
    }
    for (size_t c = 0; c < training->ways; c++)
        scores[c * stride] = 0;
    for (size_t i = 0; i < s->neighbours; i++)
        scores[training->classes[s->nearest[i]] * stride]++;
}

/* Writes -distance^2 / 2 to each class's nearest shot. Returns the two least distances. */
static void nearest_of_classes(const search *s, double *scores, size_t stride, double least[2]) {
    const fewcast_training *training = s->model->training;
    double scale = training->shots.vectors.scale;
    double unit = -0.5 / (scale * scale);
    const double *distance = s->distances;
    double first = INFINITY;
    double second = INFINITY;
    for (size_t c = 0; c < training->ways; c++) {
        double nearest = INFINITY;
        for (size_t i = 0; i < training->sizes[c]; i++, distance++)
            nearest = *distance < nearest ? *distance : nearest;
        scores[c * stride] = unit * nearest;
        double larger = nearest > first ? nearest : first;
        second = larger < second ? larger : second;
        first = nearest < first ? nearest : first;
    }
    least[0] = first;
    least[1] = second;
}

/* One neighbour's vote would say less than its distance does. */
static void score_row(const search *s, const float *row, double norm, double *scores,
                      size_t stride) {
    if (s->model->neighbours > 1) {
        vote(s, row, norm, scores, stride);
        return;
    }
    double least[2];
    nearest_of_classes(s, scores, stride, least);
    double rounding = rounding_of(s->model, norm);
    if (least[1] - least[0] > rounding) return;
    measure_again(s, row, least[0], rounding);
    nearest_of_classes(s, scores, stride, least);
}

static fewcast_status score(const void *fitted, fewcast_queries *queries, double *scores,
                            fewcast_error *err) {
    const knn_model *model = fitted;
    const fewcast_training *training = model->training;
    const float *const *products = fewcast_queries_products(queries, training);
    fewcast_query_norms norms;
    search s;
    if (!products || !fewcast_queries_norms(queries, training->arena, &norms) ||
        !begin_search(&s, model, 0))
        return fewcast_out_of_memory(err);
    for (size_t q = 0; q < queries->tile.count; q++) {
        double norm = norms.centred[q];
        for (size_t i = 0; i < training->shots.count; i++)
            s.distances[i] = norm + model->norms[i] - 2.0 * products[i][q];
        score_row(&s, fewcast_listed_row(&queries->tile, q), norm, scores + q, queries->tile.count);
    }
    return FEWCAST_OK;
}

/* out (count x shots) = the products of those shots with all. */
static void multiply_shots(const fewcast_training *training, const uint32_t *held,
                           const fewcast_row_list *rows, float *out) {
    const fewcast_fit_request *request = training->request;
    const fewcast_row_list *shots = &training->shots;
    const fewcast_kernels *kernels = training->kernels;
    if (request->gram) {
        size_t stride = request->set->start[training->ways];
        for (size_t i = 0; i < rows->count; i++)
            kernels->gather(request->gram + training->places[held[i]] * stride, training->places,
                            shots->count, out + i * shots->count);
        return;
    }
    size_t width = shots->vectors.dimensions;
    const fewcast_rows left = {shots->vectors.values, width, rows->rows, rows->count};
    const fewcast_rows right = {shots->vectors.values, width, shots->rows, shots->count};
    kernels->multiply(&left, &right, out, shots->count);
}

static fewcast_status score_without(const void *fitted, const uint32_t *held, size_t count,
                                    double *scores, fewcast_error *err) {
    enum { TILE = FEWCAST_QUERY_TILE };
    const knn_model *model = fitted;
    const fewcast_training *training = model->training;
    size_t shots = training->shots.count;
    fewcast_row_list rows;
    uint32_t *sizes = NULL;
    search s;
    float *products =
        fewcast_arena_take(training->arena, fewcast_min(count, TILE) * shots, sizeof *products);
    if (!products || !fewcast_training_split(training, held, count, &rows, &sizes) ||
        !begin_search(&s, model, count))
        return fewcast_out_of_memory(err);
    for (size_t q = 0; q < count; q++) {
        if (q % TILE == 0) {
            fewcast_status status = q > 0 ? fewcast_training_poll(training, err) : FEWCAST_OK;
            if (status != FEWCAST_OK) return status;
            const fewcast_row_list tile = fewcast_some_rows(&rows, q, TILE);
            multiply_shots(training, held + q, &tile, products);
        }
        double norm = model->norms[held[q]];
        for (size_t i = 0; i < shots; i++)
            s.distances[i] = norm + model->norms[i] - 2.0 * products[q % TILE * shots + i];
        for (size_t i = 0; i < count; i++)
            s.distances[held[i]] = INFINITY;
        score_row(&s, fewcast_listed_row(&rows, q), norm, scores + q, count);
    }
    return FEWCAST_OK;
}

static double fold_seconds(const fewcast_fit_size *size, double held) {
    return size->shots *
           (held * (size->dimensions / FEWCAST_PRODUCT_RATE + 1 / FEWCAST_PLAIN_RATE) +
            size->dimensions / 2 / FEWCAST_STREAM_RATE);
}

static double seconds(const fewcast_shape *shape, bool from_gram) {
    double shots = shape->ways * shape->mean_shots;
    double queries = shape->ways * shape->queries;
    return fewcast_query_products_seconds(shape, from_gram) +
           (queries + shape->steps * shots) * shape->dimensions / 2 / FEWCAST_STREAM_RATE +
           shape->steps * queries * (1.5 * shots + 4 * shape->ways) / FEWCAST_PLAIN_RATE;
}

const fewcast_classifier fewcast_knn_classifier = {
    .name = "knn",
    .description = "the vote of the k nearest shots, as scikit-learn's KNeighborsClassifier",
    .parameters = {{"k", 1, 1, 1000, true}},
    .seconds = seconds,
    .fold_seconds = fold_seconds,
    .fit = fit,
    .score = score,
    .score_without = score_without,
};
