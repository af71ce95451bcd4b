#include "estimate/fewcast/compare.h"

#include <string.h>

#include "estimate/fewcast/counts.h"

enum { CREDITS = FEWCAST_PAIRED_INPUTS / 3 };

/* Three views of a margin, from nearly right-or-wrong to nearly the margin itself. */
static void credit(double margin, double shots, double credits[CREDITS]) {
    double z = fewcast_clamp(margin, -6, 12);
    credits[0] = fewcast_logistic(2 * fewcast_sharpness(shots) * z);
    credits[1] = fewcast_logistic(1.5 * z);
    credits[2] = fewcast_compress(z) / 4;
}

bool fewcast_describe_pair(const double *a, const double *b, const uint32_t *shots, size_t ways,
                           const double *priors, float inputs[FEWCAST_PAIRED_INPUTS]) {
    double sums[CREDITS] = {0}, squares[CREDITS] = {0}, total = 0, weight_squares = 0, count = 0;
    for (size_t c = 0, i = 0; c < ways; c++) {
        double weight = (priors ? priors[c] : 1) / shots[c];
        for (size_t end = i + shots[c]; i < end; i++) {
            if (shots[c] == 1 || weight == 0 || isnan(a[i] + b[i])) continue;
            double of_a[CREDITS], of_b[CREDITS];
            credit(a[i], shots[c], of_a);
            credit(b[i], shots[c], of_b);
            for (size_t view = 0; view < CREDITS; view++) {
                sums[view] += weight * (of_a[view] - of_b[view]);
                squares[view] += weight * fewcast_square(of_a[view] - of_b[view]);
            }
            total += weight;
            weight_squares += weight * weight;
            count++;
        }
    }
    if (count < 3) return false;
    double root = total / sqrt(weight_squares);
    for (size_t view = 0; view < CREDITS; view++) {
        double mean = sums[view] / total;
        double deviation = sqrt(fewcast_at_least(squares[view] / total - mean * mean, 0)) + 0.01;
        inputs[3 * view] = fewcast_compress(3 * mean * root);
        inputs[3 * view + 1] = fewcast_compress(mean * root / deviation);
        inputs[3 * view + 2] = (float)log(deviation);
    }
    return true;
}

static bool share_shots(const fewcast_forecast *a, const fewcast_forecast *b) {
    size_t ways = a->support->ways;
    return a->margins && b->margins && ways == b->support->ways &&
           memcmp(a->support->shots, b->support->shots, ways * sizeof(uint32_t)) == 0;
}

/* The shots that the forecast rests on, once classes are weighed and near-copies are dropped. */
static double effective_shots(const fewcast_forecast *forecast) {
    double variance = 0, ways = (double)forecast->curve.ways;
    for (size_t c = 0; c < forecast->curve.ways; c++)
        variance += fewcast_square(forecast->priors ? forecast->priors[c] : 1 / ways) /
                    forecast->curve.shots[c];
    return 1 / variance;
}

typedef struct {
    double below, above; /* half-widths, in accuracy */
    double probability;
} lead_spread;

/* `a` has the higher forecast. tools/fit/advice.py repeats this arithmetic. */
static bool pair_shots(const fewcast_forecast *a, const fewcast_forecast *b, lead_spread *out) {
    float inputs[FEWCAST_PAIR_INPUTS], outputs[3];
    if (!share_shots(a, b) || !fewcast_describe_pair(a->margins, b->margins, a->support->shots,
                                                     a->support->ways, a->priors, inputs))
        return false;
    double ways = (double)a->support->ways;
    double shots = fewcast_at_most(effective_shots(a), effective_shots(b));
    double mean = (a->estimate.accuracy + b->estimate.accuracy) / 2;
    double unit = sqrt((mean * (1 - mean) + 0.005) / shots);
    float *extras = inputs + FEWCAST_PAIRED_INPUTS;
    extras[0] = fewcast_compress((a->estimate.accuracy - b->estimate.accuracy) / unit);
    extras[1] = (float)sqrt(1 - mean);
    extras[2] = (float)fewcast_at_most(ways / shots, 1);
    extras[3] = (float)log(fewcast_at_most(shots, 1000));
    extras[4] = (float)(1 / ways);
    extras[5] = a->support->set->vectors.values == b->support->set->vectors.values ? 1.0F : 0.0F;
    const fewcast_advice_weights *weights = &fewcast_fitted_advice;
    fewcast_run_narrow(weights->pair_first, weights->pair_last, inputs, FEWCAST_PAIR_INPUTS,
                       outputs, 3);
    *out = (lead_spread){unit * fewcast_factor(outputs[0]), unit * fewcast_factor(outputs[1]),
                         fewcast_logistic(outputs[2])};
    return true;
}

static fewcast_difference lead_of(const fewcast_forecast *a, const fewcast_forecast *b) {
    fewcast_estimate first = a->estimate, second = b->estimate;
    double value = first.accuracy - second.accuracy;
    /* Errors taken as independent. Unlabelled rows can make that the narrower interval. */
    lead_spread spread = {hypot(first.accuracy - first.low, second.high - second.accuracy),
                          hypot(first.high - first.accuracy, second.accuracy - second.low), 0};
    spread.probability =
        fewcast_logistic(log(0.95 / 0.05) * value / fewcast_at_least(spread.below, 1e-9));
    lead_spread paired;
    bool is_paired = pair_shots(a, b, &paired);
    if (is_paired && paired.below + paired.above < spread.below + spread.above) spread = paired;
    double low = fewcast_at_least(value - spread.below, -1);
    double high = fewcast_at_most(value + spread.above, 1);
    /* Two that may both be guessing may well be equal. */
    bool may_differ = value > 0 && !(a->near_chance && b->near_chance);
    if (!may_differ) {
        low = fewcast_at_most(low, 0);
        spread.probability = 0.5;
    }
    bool distinct = low > 0 || spread.probability >= FEWCAST_DISTINCT_PROBABILITY;
    return (fewcast_difference){value, low, high, distinct, is_paired, spread.probability};
}

fewcast_difference fewcast_forecast_difference(const fewcast_forecast *a,
                                               const fewcast_forecast *b) {
    if (isnan(a->estimate.accuracy + b->estimate.accuracy))
        return (fewcast_difference){NAN, NAN, NAN, false, false, NAN};
    if (a == b) return (fewcast_difference){0, 0, 0, false, true, 0.5};
    if (a->estimate.accuracy >= b->estimate.accuracy) return lead_of(a, b);
    fewcast_difference lead = lead_of(b, a);
    return (fewcast_difference){-lead.value,   -lead.high,  -lead.low,
                                lead.distinct, lead.paired, lead.probability};
}

fewcast_recommendation fewcast_recommend(const fewcast_forecast *const *forecasts, size_t count,
                                         fewcast_difference *leads) {
    size_t best = count;
    double highest = -1;
    for (size_t i = 0; i < count; i++)
        if (forecasts[i]->estimate.accuracy > highest) {
            highest = forecasts[i]->estimate.accuracy;
            best = i;
        }
    bool distinct = best < count;
    for (size_t i = 0; i < count; i++) {
        fewcast_difference lead =
            fewcast_forecast_difference(forecasts[best < count ? best : i], forecasts[i]);
        if (i != best && !isnan(lead.value)) distinct &= lead.distinct;
        if (leads) leads[i] = lead;
    }
    return (fewcast_recommendation){best, distinct};
}
