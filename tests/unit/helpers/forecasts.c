#include "helpers/forecasts.h"

#include <string.h>

#include "classify/names.h"
#include "helpers/check.h"
#include "helpers/pools.h"

void open_case(forecast_case *c, fewcast_bank *bank, const char *classifier, const double *priors) {
    fewcast_error err;
    *c = (forecast_case){.pool = test_pool(bank)};
    assert_ok(fewcast_classifier_parse(classifier, &c->classifier, &err), err);
    assert_ok(fewcast_episode_of_pool(c->pool, 1, &c->arena, &c->episode, &err), err);
    c->set = fewcast_support_set_of(c->pool, &c->episode);
    c->task = (fewcast_task){.set = &c->set, .classifier = &c->classifier, .arena = &c->arena};
    assert_ok(fewcast_forecast_task(&c->task, priors, false, &c->forecast, &err), err);
}

void close_case(forecast_case *c) {
    fewcast_arena_free(&c->arena);
    fewcast_pool_free(c->pool);
}

void copy_row(fewcast_bank *bank, size_t to, size_t from) {
    size_t width = bank->dimensions;
    memmove(bank->values + to * width, bank->values + from * width, width * sizeof(float));
}

fewcast_bank *with_shots(fewcast_bank *bank, const uint32_t *shots) {
    size_t size = bank->rows / bank->classes;
    bank->rows = 0;
    for (uint32_t c = 0; c < bank->classes; c++)
        for (size_t shot = 0; shot < shots[c]; shot++) {
            copy_row(bank, bank->rows, c * size + shot);
            bank->labels[bank->rows++] = c;
        }
    return bank;
}

fewcast_bank *scaled(fewcast_bank *bank, float factor) {
    for (size_t i = 0; i < bank->rows * bank->dimensions; i++)
        bank->values[i] *= factor;
    return bank;
}
