/* Logistic regression with many classes and long features, where each class's preconditioner is
 * corrected for its own rows. */
#include <math.h>
#include <string.h>

#include "helpers/check.h"
#include "helpers/pools.h"
#include "numerics/softmax_regression.h"

enum { WAYS = 32, SHOTS = 4, ROWS = WAYS * SHOTS, DIMENSIONS = 150 };

typedef struct {
    fewcast_arena arena;
    fewcast_design design;
    uint32_t classes[ROWS], every[ROWS];
    double costs[ROWS];
    fewcast_softmax_problem problem;
} fixture;

static void set_up(fixture *f) {
    *f = (fixture){.problem = {&f->design, WAYS, f->classes, f->costs, 2000, NULL, NULL}};
    fewcast_bank *bank = gaussian_test_bank(WAYS, SHOTS, DIMENSIONS, 0.5, 3);
    assert_true(fewcast_design_init(&f->design, ROWS, DIMENSIONS, &f->arena));
    for (uint32_t i = 0; i < ROWS; i++) {
        f->classes[i] = i / SHOTS;
        f->every[i] = i;
        f->costs[i] = 1;
        for (size_t j = 0; j < DIMENSIONS; j++)
            fewcast_design_point(&f->design, i)[j] =
                bank->values[(size_t)i * DIMENSIONS + j] * 4 / sqrt((double)j + 1);
    }
    fewcast_bank_free(bank);
}

static fewcast_softmax_fit regress(fixture *f, const fewcast_softmax_fit *start, double *logits) {
    fewcast_error err;
    fewcast_softmax_fit fit;
    assert_ok(fewcast_softmax_regress(&f->problem, start, &f->arena, &fit, &err), err);
    assert_true(fit.converged);
    fewcast_design_score(&f->design, fit.weights, WAYS, f->every, ROWS, logits);
    return fit;
}

/* At the optimum, the weights are the sum of the rows times minus their residuals. */
static void many_classes_reach_the_optimum_in_few_steps(void **state) {
    (void)state;
    static double logits[WAYS * ROWS];
    fixture f;
    set_up(&f);
    fewcast_softmax_fit fit = regress(&f, NULL, logits);
    assert_in_range(fit.iterations, 5, 27); /* over 30 without the corrections */
    for (size_t i = 0; i < ROWS; i++) {
        double total = 0;
        double sum = 0;
        for (size_t c = 0; c < WAYS; c++) {
            total += exp(logits[c * ROWS + i]);
            sum += logits[c * ROWS + i];
        }
        assert_near(sum, 0, 1e-6);
        for (size_t c = 0; c < WAYS; c++)
            logits[c * ROWS + i] = (c == f.classes[i]) - exp(logits[c * ROWS + i]) / total;
    }
    for (size_t c = 0; c < WAYS; c++)
        for (size_t j = 0; j <= DIMENSIONS; j++) {
            double sum = 0;
            for (size_t i = 0; i < ROWS; i++)
                sum += logits[c * ROWS + i] * f.design.values[i * f.design.stride + j];
            assert_near(sum, j > 0 ? fit.weights[c * f.design.stride + j] : 0, 1e-3);
        }
    fewcast_arena_free(&f.arena);
}

static void a_fit_from_another_scores_rows_left_out_as_a_fresh_one(void **state) {
    (void)state;
    static double found[WAYS * ROWS];
    static double expected[WAYS * ROWS];
    fixture f;
    set_up(&f);
    const fewcast_softmax_fit whole = regress(&f, NULL, found);
    for (size_t gap = ROWS; gap >= SHOTS; gap /= WAYS) {
        for (size_t i = 0; i < ROWS; i += gap)
            f.costs[i] = 0;
        regress(&f, &whole, found);
        regress(&f, NULL, expected);
        for (size_t i = 0; i < sizeof found / sizeof *found; i++)
            assert_near(found[i], expected[i], 3e-3);
    }
    fewcast_arena_free(&f.arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(many_classes_reach_the_optimum_in_few_steps),
        cmocka_unit_test(a_fit_from_another_scores_rows_left_out_as_a_fresh_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
