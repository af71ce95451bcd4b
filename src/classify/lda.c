/* Linear discriminant analysis with equal priors and the shrunk precision of Wang et al., arXiv
 * 2402.04087: d (W + trace(W) / (N - 1) I)^-1, for the scatter W of N shots about their class
 * means. Without any scatter the precision is I, which is nearest class mean. */
#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "classify/coordinates.h"
#include "kernels/linalg.h"
#include "kernels/symmetric.h"

typedef struct {
    size_t shots;
    double *means;   /* ways x rank */
    double *scatter; /* rank x rank: the lower triangle */
} moments;

typedef struct {
    fewcast_linear linear;
    const fewcast_training *training;
    const fewcast_design *design;
    size_t rank;
    moments whole;
} lda_model;

static double trace_of(const lda_model *model, const moments *of) {
    double trace = 0;
    for (size_t j = 0; j < model->rank; j++)
        trace += of->scatter[j * model->rank + j];
    return trace;
}

/* Adds weight x the scatter of the `shots` about the `means` of their classes. */
static bool add_scatter(const lda_model *model, const uint32_t *shots, size_t count,
                        const double *means, double weight, double *scatter) {
    enum { BAND = 256 };
    size_t rank = model->rank;
    double *band =
        fewcast_arena_take(model->training->arena, fewcast_min(BAND, count) * rank, sizeof *band);
    if (!band) return false;
    for (size_t first = 0; first < count; first += BAND) {
        size_t height = fewcast_min(BAND, count - first);
        for (size_t i = 0; i < height; i++) {
            const double *point = fewcast_design_point(model->design, shots[first + i]);
            const double *mean = means + model->training->classes[shots[first + i]] * rank;
            for (size_t j = 0; j < rank; j++)
                band[i * rank + j] = point[j] - mean[j];
        }
        fewcast_add_outer_products(rank, weight, band, height, rank, scatter);
    }
    return true;
}

static bool take_moments(const lda_model *model, size_t held, moments *out) {
    const fewcast_training *training = model->training;
    size_t rank = model->rank;
    out->shots = training->shots.count - held;
    out->means = fewcast_arena_take_zeroed(training->arena, training->ways * rank, sizeof(double));
    out->scatter = fewcast_arena_take_zeroed(training->arena, rank * rank, sizeof(double));
    return out->means && out->scatter;
}

/* Of all the shots but those `held`, which leave classes of these `sizes`. */
static bool sum_moments(const lda_model *model, const uint32_t *held, size_t count,
                        const uint32_t *sizes, moments *out) {
    const fewcast_training *training = model->training;
    uint32_t *kept = fewcast_arena_take(training->arena, training->shots.count, sizeof *kept);
    if (!kept || !take_moments(model, count, out)) return false;
    size_t passed = 0;
    for (uint32_t i = 0; i < training->shots.count; i++) {
        if (passed < count && held[passed] == i) {
            passed++;
            continue;
        }
        kept[i - passed] = i;
        size_t c = training->classes[i];
        training->kernels->add_scaled(1.0 / sizes[c], fewcast_design_point(model->design, i),
                                      model->rank, out->means + c * model->rank);
    }
    return add_scatter(model, kept, out->shots, out->means, 1, out->scatter);
}

/* The same from the moments of all the shots. A mean that moves by e takes a further size x e e'
 * from the scatter. */
static bool reduce_moments(const lda_model *model, const uint32_t *held, size_t count,
                           const uint32_t *sizes, moments *out) {
    const fewcast_training *training = model->training;
    const moments *whole = &model->whole;
    size_t rank = model->rank;
    double *moves = fewcast_arena_take(training->arena, count * rank, sizeof *moves);
    if (!moves || !take_moments(model, count, out)) return false;
    memcpy(out->means, whole->means, training->ways * rank * sizeof(double));
    memcpy(out->scatter, whole->scatter, rank * rank * sizeof(double));
    size_t moved = 0;
    for (size_t i = 0; i < count; i++) {
        size_t c = training->classes[held[i]];
        const double *point = fewcast_design_point(model->design, held[i]);
        const double *before = whole->means + c * rank;
        double *mean = out->means + c * rank;
        double share = 1.0 / sizes[c];
        for (size_t j = 0; j < rank; j++)
            mean[j] -= share * (point[j] - before[j]);
        if (i + 1 < count && training->classes[held[i + 1]] == c) continue;
        double root = sqrt(sizes[c]);
        for (size_t j = 0; j < rank; j++)
            moves[moved * rank + j] = root * (mean[j] - before[j]);
        moved++;
    }
    fewcast_add_outer_products(rank, -1, moves, moved, rank, out->scatter);
    return add_scatter(model, held, count, whole->means, -1, out->scatter);
}

/* Writes weights (ways x the design's stride) that add up to zero over the classes, so that no
 * score depends on the origin. `factor` may be the scatter. */
static fewcast_status discriminate(const lda_model *model, const moments *of, double *factor,
                                   double **out, fewcast_error *err) {
    size_t ways = model->training->ways;
    size_t rank = model->rank;
    size_t stride = model->design->stride;
    double *weights = *out =
        fewcast_arena_take_zeroed(model->training->arena, (ways + 1) * stride, sizeof *weights);
    if (!weights) return fewcast_out_of_memory(err);
    double trace = trace_of(model, of);
    bool scattered = trace > FEWCAST_DOUBLE_ROUNDING *
                                 model->training->kernels->dot(of->means, of->means, ways * rank);
    double dimensions = (double)model->training->shots.vectors.dimensions;
    for (size_t c = 0; c < ways; c++)
        model->training->kernels->add_scaled(scattered ? dimensions : 1, of->means + c * rank, rank,
                                             weights + c * stride + 1);
    if (scattered) {
        memmove(factor, of->scatter, rank * rank * sizeof *factor);
        for (size_t j = 0; j < rank; j++)
            factor[j * rank + j] += trace / (double)(of->shots - 1);
        if (!fewcast_cholesky(rank, factor, 0))
            return fewcast_fail(err, FEWCAST_FAILED, "the covariance of lda is singular");
        fewcast_solve_factored(rank, factor, weights + 1, ways, stride);
    }
    double *mean = weights + ways * stride;
    for (size_t c = 0; c < ways; c++) {
        double *row = weights + c * stride;
        row[0] = -model->training->kernels->dot(row + 1, of->means + c * rank, rank) / 2;
        model->training->kernels->add_scaled(1 / (double)ways, row, stride, mean);
    }
    for (size_t c = 0; c < ways; c++)
        model->training->kernels->add_scaled(-1, mean, stride, weights + c * stride);
    return FEWCAST_OK;
}

static fewcast_status fit(const fewcast_classifier *classifier, fewcast_training *training,
                          void **out, fewcast_error *err) {
    (void)classifier;
    const fewcast_design *design = &training->coordinates->design;
    size_t rank = design->columns - 1;
    lda_model *model = *out = fewcast_arena_take(training->arena, 1, sizeof *model);
    double *factor = fewcast_arena_take(training->arena, rank * rank, sizeof *factor);
    if (!model || !factor) return fewcast_out_of_memory(err);
    *model = (lda_model){.training = training, .design = design, .rank = rank};
    if (!sum_moments(model, NULL, 0, training->sizes, &model->whole))
        return fewcast_out_of_memory(err);
    double *weights = NULL;
    fewcast_status status = discriminate(model, &model->whole, factor, &weights, err);
    if (status != FEWCAST_OK) return status;
    return fewcast_linear_from_coordinates(training, weights, &model->linear, err);
}

static fewcast_status score_without(const void *fitted, const uint32_t *held, size_t count,
                                    double *scores, fewcast_error *err) {
    /* Where less of the scatter is left, the subtraction has cost too many digits. */
    const double least_share = 1e-4;
    const lda_model *model = fitted;
    fewcast_row_list rows;
    uint32_t *sizes = NULL;
    moments rest;
    if (!fewcast_training_split(model->training, held, count, &rows, &sizes) ||
        !reduce_moments(model, held, count, sizes, &rest))
        return fewcast_out_of_memory(err);
    if (trace_of(model, &rest) < least_share * trace_of(model, &model->whole) &&
        !sum_moments(model, held, count, sizes, &rest))
        return fewcast_out_of_memory(err);
    double *weights = NULL;
    fewcast_status status = discriminate(model, &rest, rest.scatter, &weights, err);
    if (status == FEWCAST_OK)
        fewcast_design_score(model->design, weights, model->training->ways, held, count, scores);
    return status;
}

static double fold_seconds(const fewcast_fit_size *size, double held) {
    double rank = fewcast_fit_rank(size);
    return rank * rank * (held / 2 + rank / 6 + size->ways) / FEWCAST_DOUBLE_RATE +
           5 * rank * rank / FEWCAST_PLAIN_RATE + held * rank * size->ways / FEWCAST_STREAM_RATE;
}

static double seconds(const fewcast_shape *shape, bool from_gram) {
    const fewcast_fit_size size = fewcast_typical_fit(shape);
    double rank = fewcast_fit_rank(&size);
    double scatter = size.shots * rank * rank / 2 / FEWCAST_DOUBLE_RATE;
    return fewcast_linear_seconds(shape, from_gram, scatter + fold_seconds(&size, 0));
}

const fewcast_classifier fewcast_lda_classifier = {
    .name = "lda",
    .description = "linear discriminant analysis with a shrunk, shared covariance",
    .seconds = seconds,
    .fold_seconds = fold_seconds,
    .needs_coordinates = true,
    .fit = fit,
    .score = fewcast_linear_score,
    .score_without = score_without,
};
