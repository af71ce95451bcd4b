/* Steps solved in lanes against the same steps solved alone. */
#include <math.h>
#include <stdlib.h>

#include "classify/table.h"
#include "data/sampler.h"
#include "estimate/gaussian/lanes.h"
#include "helpers/check.h"
#include "helpers/pools.h"
#include "kernels/linalg.h"

enum { ROWS = 80, EPISODES = 6, MODELS = 13 };

static const char *const NAMES =
    "naive-identity,naive-shared,naive-isotropic,naive-full,paper-identity,paper-shared,"
    "paper-isotropic,paper-full,projected-shared,projected-isotropic,projected-full,projected,loo";
static uint32_t shots[] = {1, 2, 3, 4, 5, 6, 7, 9, 10, 16, 17, 30};
enum { STEPS = sizeof shots / sizeof *shots };

typedef struct {
    fewcast_estimators estimators;
    fewcast_integrator integrator;
    fewcast_arena arena;
    double tasks, full_in_lanes, folds_in_lanes;
} comparison;

static void compare_step(comparison *c, fewcast_lane_steps *lanes, fewcast_task alone,
                         fewcast_nested_support *of_lanes) {
    fewcast_error err;
    fewcast_task served = alone;
    served.nested = of_lanes;
    fewcast_lanes_serve(lanes, &c->estimators, STEPS, &served);
    c->tasks++;
    c->full_in_lanes += shots[alone.step] > 1 &&
                        served.gaussians.solved[FEWCAST_DISTANCE_PAPER][FEWCAST_COVARIANCE_FULL];
    c->folds_in_lanes += served.held_out[FEWCAST_FOLDS_BALANCED] != NULL;
    fewcast_estimate expected[MODELS];
    fewcast_estimate found[MODELS];
    assert_ok(fewcast_estimators_run(&c->estimators, &alone, expected, &err), err);
    assert_ok(fewcast_estimators_run(&c->estimators, &served, found, &err), err);
    for (size_t e = 0; e < MODELS; e++) {
        if (isnan(expected[e].accuracy))
            assert_true(isnan(found[e].accuracy));
        else
            assert_near(found[e].accuracy, expected[e].accuracy, 1e-6);
    }
}

static void compare_episode(comparison *c, const fewcast_pool *pool,
                            const fewcast_episode *episode) {
    fewcast_error err;
    fewcast_rows rows = {pool->values, pool->dimensions, episode->support,
                         episode->support_start[episode->ways]};
    float *gram = fewcast_arena_take(&c->arena, rows.count * rows.count, sizeof *gram);
    fewcast_products_both_ways(&rows, &rows, gram, rows.count, gram, rows.count);
    const fewcast_support_set set = fewcast_support_set_of(pool, episode);
    fewcast_nested_support nested[2];
    for (size_t i = 0; i < 2; i++)
        assert_ok(fewcast_nested_support_init(&nested[i], &set, gram, &c->arena, &err), err);
    fewcast_integrator_begin(&c->integrator, &episode->stream, episode->ways, 10000);
    fewcast_lane_steps lanes = {0};
    for (size_t step = 0; step < STEPS; step++) {
        fewcast_task task = {.set = &set,
                             .classifier = fewcast_default_classifier(),
                             .step = step,
                             .nested = &nested[0],
                             .integrator = &c->integrator,
                             .arena = &c->arena};
        compare_step(c, &lanes, task, &nested[1]);
    }
}

/* Consumes the bank, and returns the counts alone. */
static comparison compare(fewcast_bank *bank, size_t ways, fewcast_sampler_kind kind) {
    fewcast_error err;
    fewcast_pool *pool = test_pool(bank);
    fewcast_sampler sampler = {0};
    fewcast_sampling sampling = {.kind = kind, .shots = {shots, STEPS}, .reserve = 59};
    assert_ok(fewcast_sampler_init(&sampler, pool, &sampling, NULL, &err), err);
    comparison c = {0};
    assert_ok(fewcast_estimators_parse(NAMES, &c.estimators, &err), err);
    for (uint64_t number = 0; number < EPISODES; number++) {
        fewcast_episode episode;
        assert_ok(fewcast_sampler_draw(&sampler, ways, number, &c.arena, &episode, &err), err);
        compare_episode(&c, pool, &episode);
    }
    free(c.estimators.items);
    fewcast_integrator_free(&c.integrator);
    fewcast_arena_free(&c.arena);
    fewcast_sampler_clear(&sampler);
    fewcast_pool_free(pool);
    return c;
}

static fewcast_bank *bank_of(size_t dimensions, double separation) {
    return gaussian_test_bank(8, ROWS, dimensions, separation, dimensions);
}

static void ordinary_steps_are_solved_in_lanes(void **state) {
    (void)state;
    for (size_t ways = 2; ways <= FEWCAST_FEW_WAYS; ways++) {
        comparison c = compare(bank_of(30, 0.5), ways, FEWCAST_SAMPLER_UNIFORM);
        assert_true(c.full_in_lanes > 0.7 * c.tasks && c.folds_in_lanes > 0.8 * c.tasks);
    }
}

static void hard_easy_flat_and_uneven_steps_agree_too(void **state) {
    (void)state;
    for (size_t ways = 2; ways <= FEWCAST_FEW_WAYS; ways++) {
        compare(bank_of(30, 0.05), ways, FEWCAST_SAMPLER_UNIFORM);
        compare(bank_of(30, 20), ways, FEWCAST_SAMPLER_UNIFORM);
        compare(bank_of(ways, 1), ways, FEWCAST_SAMPLER_UNIFORM);
        compare(bank_of(30, 0.5), ways, FEWCAST_SAMPLER_UNEVEN);
    }
}

static void ties_and_classes_without_spread_are_left_to_the_task(void **state) {
    (void)state;
    fewcast_bank *coarse = bank_of(5, 1);
    fewcast_bank *still = bank_of(5, 1);
    for (size_t i = 0; i < coarse->rows * coarse->dimensions; i++) {
        /* An odd unit, so that no boundary lies just where the number of points changes. */
        coarse->values[i] = roundf(coarse->values[i] / 2) * 11 / 16;
        still->values[i] = (float)(still->labels[i / 5] * (i % 5 + 1) % 7);
    }
    assert_true(compare(coarse, 3, FEWCAST_SAMPLER_UNIFORM).folds_in_lanes > 0);
    assert_true(compare(still, 3, FEWCAST_SAMPLER_UNIFORM).full_in_lanes == 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ordinary_steps_are_solved_in_lanes),
        cmocka_unit_test(hard_easy_flat_and_uneven_steps_agree_too),
        cmocka_unit_test(ties_and_classes_without_spread_are_left_to_the_task),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
