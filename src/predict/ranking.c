#include "predict/ranking.h"

#include <math.h>

#include "base/memory.h"

static bool label_alike(const fewcast_prediction *a, const fewcast_prediction *b) {
    return a->inputs.loaded.pool->labels_hash == b->inputs.loaded.pool->labels_hash;
}

const char *fewcast_ranking_caveat(fewcast_prediction *const *predictions, size_t count) {
    for (size_t i = 1; i < count; i++)
        if (!label_alike(predictions[i], predictions[0]))
            return "the files do not label the same rows alike, so the ranking may compare "
                   "different tasks";
    return NULL;
}

static double accuracy_of(const fewcast_prediction *prediction) {
    return fewcast_lead_estimate(prediction).accuracy;
}

static fewcast_difference difference(const fewcast_prediction *a, const fewcast_prediction *b) {
    const fewcast_forecast *first = fewcast_assessment_forecast(fewcast_recommended(a));
    if (a == b) return fewcast_forecast_difference(first, first);
    fewcast_forecast second = *fewcast_assessment_forecast(fewcast_recommended(b));
    /* Shots of different items cannot be paired. */
    if (!label_alike(a, b)) second.margins = NULL;
    return fewcast_forecast_difference(first, &second);
}

fewcast_status fewcast_rank(fewcast_prediction *const *predictions, size_t count,
                            fewcast_ranking *out, fewcast_error *err) {
    fewcast_ranked *items = fewcast_alloc(count, sizeof *items);
    *out = (fewcast_ranking){items, count, true, fewcast_ranking_caveat(predictions, count)};
    if (!items) return fewcast_out_of_memory(err);
    /* Missing estimates go last, and equal ones keep their order. */
    for (size_t i = 0; i < count; i++) {
        double accuracy = accuracy_of(predictions[i]);
        size_t place = i;
        for (; place > 0 && !isnan(accuracy) &&
               !(accuracy_of(items[place - 1].prediction) >= accuracy);
             place--)
            items[place] = items[place - 1];
        items[place].prediction = predictions[i];
    }
    for (size_t i = 0; i < count; i++) {
        items[i].behind = difference(items[0].prediction, items[i].prediction);
        if (i > 0) out->distinct &= fewcast_is_clearly_behind(&items[i].behind);
    }
    return FEWCAST_OK;
}
