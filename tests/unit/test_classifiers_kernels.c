/* The kernels that classifiers use, in every set, against plain sums; and the optimiser on a
 * problem large enough for the BLAS. */
#include <math.h>

#include "base/random.h"
#include "helpers/check.h"
#include "kernels/kernels.h"
#include "numerics/softmax_regression.h"

enum { WAYS = 8, COUNT = 24, SIZE = WAYS * COUNT };

static void fill_normal(double *values, size_t count, double deviation, uint64_t seed) {
    fewcast_stream stream = fewcast_stream_of_seed(seed);
    for (size_t i = 0; i < count; i++)
        values[i] = (float)(deviation * fewcast_stream_normal(&stream));
}

static void combinations_and_dots_match_plain_sums(void **state) {
    (void)state;
    double weights[SIZE];
    double rows[SIZE];
    double out[SIZE];
    float narrow[SIZE];
    const float *narrow_rows[WAYS];
    fill_normal(weights, SIZE, 1, 1);
    fill_normal(rows, SIZE, 1, 2);
    for (size_t i = 0; i < SIZE; i++)
        narrow[i] = (float)rows[i];
    for (size_t t = 0; t < WAYS; t++)
        narrow_rows[t] = narrow + t * COUNT;
    for (size_t set = 0; fewcast_kernels_at(set); set++) {
        const fewcast_kernels *kernels = fewcast_kernels_at(set);
        for (size_t kind = 0; kind < 2; kind++) {
            kernels->combine(&(fewcast_combination){WAYS, 7, COUNT, weights, COUNT,
                                                    kind ? rows : NULL, narrow_rows, out});
            for (size_t i = 0; i < SIZE; i++) {
                double sum = 0;
                for (size_t t = 0; t < 7; t++)
                    sum += weights[i / COUNT * COUNT + t] * rows[t * COUNT + i % COUNT];
                assert_near(out[i], sum, 1e-13);
            }
        }
        double sum = 0;
        for (size_t count = 0; count < SIZE; count++) {
            assert_near(kernels->dot(weights, rows, count), sum, 1e-12);
            sum += weights[count] * rows[count];
        }
    }
}

static void check_softmax(const fewcast_softmax_rows *rows, double step, const double found[2]) {
    double slope = 0;
    double bend = 0;
    for (size_t i = 0; i < COUNT; i++) {
        double terms[WAYS];
        double total = 0;
        for (size_t c = 0; c < WAYS; c++)
            total += terms[c] =
                exp(rows->margins[c * COUNT + i] + step * rows->changes[c * COUNT + i]);
        double mean = 0;
        double impurity = 1;
        for (size_t c = 0; c < WAYS; c++) {
            double p = terms[c] / total;
            double change = rows->changes[c * COUNT + i];
            assert_near(rows->residuals[c * COUNT + i], rows->costs[i] * (p - (c == i % WAYS)),
                        1e-9);
            mean += p * change;
            bend += rows->costs[i] * p * change * change;
            impurity -= p * p;
        }
        slope += rows->costs[i] * mean;
        bend -= rows->costs[i] * mean * mean;
        assert_near(rows->curvatures[i], rows->costs[i] * impurity / (WAYS - 1), 1e-9);
    }
    assert_near(found[0], slope, 1e-8);
    assert_near(found[1], bend, 1e-8);
}

static void softmax_matches_a_plain_one(void **state) {
    (void)state;
    double margins[SIZE];
    double changes[SIZE];
    double residuals[SIZE];
    double classes[COUNT];
    double costs[COUNT];
    double curvatures[COUNT];
    fill_normal(margins, SIZE, 3, 3);
    fill_normal(changes, SIZE, 1, 4);
    for (size_t i = 0; i < COUNT; i++) {
        classes[i] = (double)(i % WAYS);
        costs[i] = (double)(i % 3);
        margins[i % WAYS * COUNT + i] = changes[i % WAYS * COUNT + i] = 0;
    }
    const fewcast_softmax_rows rows = {WAYS,    COUNT, margins,   changes,
                                       classes, costs, residuals, curvatures};
    for (size_t set = 0; fewcast_kernels_at(set); set++)
        for (size_t step = 1; step < 200; step += 150) {
            double derivatives[2];
            fewcast_kernels_at(set)->softmax(&rows, (double)step, derivatives);
            check_softmax(&rows, (double)step, derivatives);
        }
}

enum { ROWS = 900, COORDINATES = 50 };

/* The gradient's length over that of the weights. */
static double relative_gradient(const fewcast_softmax_problem *problem, const double *weights) {
    const fewcast_design *design = problem->design;
    double gradient[WAYS][COORDINATES + 1] = {{0}};
    for (uint32_t i = 0; i < ROWS; i++) {
        double logits[WAYS];
        double total = 0;
        fewcast_design_score(design, weights, WAYS, &i, 1, logits);
        for (size_t c = 0; c < WAYS; c++)
            total += exp(logits[c]);
        for (size_t c = 0; c < WAYS; c++)
            for (size_t j = 0; j <= COORDINATES; j++)
                gradient[c][j] += problem->costs[i] * design->values[i * design->stride + j] *
                                  (exp(logits[c]) / total - (c == problem->classes[i]));
    }
    double squares = 0;
    double length = 0;
    for (size_t c = 0; c < WAYS; c++)
        for (size_t j = 0; j <= COORDINATES; j++) {
            double weight = j > 0 ? weights[c * design->stride + j] : 0;
            squares += (gradient[c][j] + weight) * (gradient[c][j] + weight);
            length += weight * weight;
        }
    return sqrt(squares / length);
}

static bool always(void *context) {
    (void)context;
    return true;
}

static void a_large_regression_reaches_its_optimum(void **state) {
    (void)state;
    fewcast_error err;
    fewcast_arena arena = {0};
    fewcast_design design;
    uint32_t classes[ROWS];
    double costs[ROWS];
    assert_true(fewcast_design_init(&design, ROWS, COORDINATES, &arena));
    for (uint32_t i = 0; i < ROWS; i++) {
        classes[i] = i % 11 % WAYS;
        costs[i] = i % 3;
        fill_normal(fewcast_design_point(&design, i), COORDINATES, 1, i);
        fewcast_design_point(&design, i)[classes[i]] += 3;
    }
    fewcast_softmax_problem problem = {&design, WAYS, classes, costs, 200, NULL, NULL};
    fewcast_softmax_fit fit;
    for (size_t wide = 0; wide < 2; wide++) {
        assert_ok(fewcast_softmax_regress(&problem, NULL, &arena, &fit, &err), err);
        assert_true(fit.converged && fit.preconditioner && !fit.transposed);
        assert_int_equal(!fit.narrowed, wide);
        assert_near(relative_gradient(&problem, fit.weights), 0, 1e-3);
        costs[1] = 20;
    }

    assert_true(fewcast_design_init(&design, ROWS, 200, &arena));
    problem.poll = always;
    assert_int_equal(fewcast_softmax_regress(&problem, NULL, &arena, &fit, &err), FEWCAST_STOPPED);
    fewcast_arena_free(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(combinations_and_dots_match_plain_sums),
        cmocka_unit_test(softmax_matches_a_plain_one),
        cmocka_unit_test(a_large_regression_reaches_its_optimum),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
