/* The forecast for a whole bank as one support set. */
#ifndef FEWCAST_TESTS_FORECASTS_H
#define FEWCAST_TESTS_FORECASTS_H

#include "estimate/fewcast/forecast.h"

typedef struct forecast_case {
    fewcast_pool *pool;
    fewcast_arena arena;
    fewcast_episode episode;
    fewcast_support_set set;
    fewcast_classifier classifier;
    fewcast_task task;
    fewcast_forecast forecast;
} forecast_case;

/* Consumes the bank. `priors` may be NULL. */
void open_case(forecast_case *c, fewcast_bank *bank, const char *classifier, const double *priors);
void close_case(forecast_case *c);

/* Keeps the first shots[c] rows of each class of a bank from gaussian_test_bank. */
fewcast_bank *with_shots(fewcast_bank *bank, const uint32_t *shots);
fewcast_bank *scaled(fewcast_bank *bank, float factor);
void copy_row(fewcast_bank *bank, size_t to, size_t from);

#endif
