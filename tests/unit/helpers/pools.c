#include "helpers/pools.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/memory.h"
#include "classify/table.h"
#include "helpers/check.h"

fewcast_bank *gaussian_test_bank(size_t classes, size_t rows_a_class, size_t dimensions,
                                 double separation, uint64_t seed) {
    size_t rows = classes * rows_a_class;
    fewcast_bank *bank = fewcast_alloc(1, sizeof *bank);
    *bank = (fewcast_bank){.rows = rows,
                           .dimensions = dimensions,
                           .classes = classes,
                           .values = fewcast_alloc_aligned(rows * dimensions, sizeof(float)),
                           .labels = fewcast_alloc(rows, sizeof(uint32_t)),
                           .class_names = fewcast_alloc(classes, sizeof(char *))};
    fewcast_stream stream = fewcast_stream_of_seed(seed);
    for (size_t c = 0; c < classes; c++) {
        char name[24];
        (void)snprintf(name, sizeof name, "%zu", c);
        bank->class_names[c] = fewcast_strdup(name);
        for (size_t j = 0; j < dimensions; j++) {
            double mean = separation * fewcast_stream_normal(&stream);
            for (size_t row = c * rows_a_class; row < (c + 1) * rows_a_class; row++) {
                bank->labels[row] = (uint32_t)c;
                bank->values[row * dimensions + j] = (float)(mean + fewcast_stream_normal(&stream));
            }
        }
    }
    return bank;
}

fewcast_pool *test_pool(fewcast_bank *bank) {
    fewcast_error err;
    fewcast_pool *pool = NULL;
    assert_ok(fewcast_pool_create(bank, NULL, &pool, &err), err);
    return pool;
}

double estimate_on_pool(const fewcast_pool *pool, const char *estimator, uint64_t draws,
                        uint64_t seed) {
    fewcast_error err;
    fewcast_estimators list = {0};
    fewcast_arena arena = {0};
    fewcast_integrator integrator = {0};
    fewcast_episode episode;
    fewcast_estimate estimate;
    assert_ok(fewcast_estimators_parse(estimator, &list, &err), err);
    assert_ok(fewcast_episode_of_pool(pool, seed, &arena, &episode, &err), err);
    fewcast_integrator_begin(&integrator, &episode.stream, episode.ways, draws);
    const fewcast_support_set set = fewcast_support_set_of(pool, &episode);
    fewcast_task task = {.set = &set,
                         .classifier = fewcast_default_classifier(),
                         .integrator = &integrator,
                         .arena = &arena};
    assert_ok(fewcast_estimators_run(&list, &task, &estimate, &err), err);
    fewcast_integrator_free(&integrator);
    fewcast_arena_free(&arena);
    free(list.items);
    return estimate.accuracy;
}
