#include "estimate/fewcast/curve.h"

#include "estimate/fewcast/scores.h"

/* Beyond this the curve is its ceiling in all but name. */
static const double MOST_SHOTS = 1e6;

/* The share of the means' error that is left once every class has `shots`. */
static double error_left(const fewcast_curve *curve, double shots) {
    double now = 0, then = 0;
    for (size_t c = 0; c < curve->ways; c++) {
        now += 1.0 / curve->shots[c];
        then += 1 / fewcast_at_least(shots, curve->shots[c]);
    }
    return then / now;
}

/* The share of the way to the ceiling, in logits. One part of the gain comes as the means' error
 * falls, and the other as the classes become even. */
static double progress_at(const fewcast_curve *curve, double shots) {
    const fewcast_growth *growth = &curve->growth;
    double left = error_left(curve, shots);
    if (left >= 1) return 0;
    double learnt = (1 - left) / (1 + growth->convergence * left);
    double uneven = sqrt(fewcast_unevenness(curve->shots, curve->ways, 1));
    double evened = uneven - sqrt(fewcast_unevenness(curve->shots, curve->ways, shots));
    double total = growth->gain + growth->balance_gain * uneven;
    return total > 0 ? (growth->gain * learnt + growth->balance_gain * evened) / total : learnt;
}

static double accuracy_at(const fewcast_curve *curve, double progress) {
    if (progress == 0) return curve->accuracy;
    double start = fewcast_logit(curve->accuracy);
    double logit = start + progress * (fewcast_logit(curve->ceiling) - start);
    return fewcast_clamp(fewcast_logistic(logit), curve->accuracy, curve->ceiling);
}

static fewcast_half_widths widths_at(const fewcast_curve *curve, double progress) {
    fewcast_half_widths now = curve->widths, last = curve->growth.widths;
    if (progress == 0) return now;
    return (fewcast_half_widths){now.below + progress * (last.below - now.below),
                                 now.above + progress * (last.above - now.above)};
}

double fewcast_curve_accuracy(const fewcast_curve *curve, double shots) {
    return isnan(curve->ceiling) ? NAN : accuracy_at(curve, progress_at(curve, shots));
}

fewcast_estimate fewcast_curve_estimate(const fewcast_curve *curve, double shots) {
    if (isnan(curve->ceiling)) return (fewcast_estimate){NAN, NAN, NAN};
    double progress = progress_at(curve, shots), accuracy = accuracy_at(curve, progress);
    return fewcast_with_interval(
        accuracy, fewcast_widened_to(widths_at(curve, progress), accuracy, curve->limit), 0);
}

/* The count's limit is a bound that holds for any data, and no quantile of what is likely. So the
 * probability follows the model's own widths, unless the shots are near chance. */
double fewcast_curve_probability(const fewcast_curve *curve, double shots, double target) {
    if (shots > 0 && isnan(curve->ceiling)) return NAN;
    double progress = shots > 0 ? progress_at(curve, shots) : 0;
    double accuracy = accuracy_at(curve, progress);
    fewcast_half_widths widths = widths_at(curve, progress);
    if (curve->near_chance) widths.below = fewcast_widened_to(widths, accuracy, curve->limit).below;
    return fewcast_probability_of(accuracy, widths, target);
}

double fewcast_curve_shots_with_odds(const fewcast_curve *curve, double target,
                                     double probability) {
    if (isnan(curve->ceiling) || isnan(target) || curve->near_chance) return NAN;
    double short_of = INFINITY;
    for (size_t c = 0; c < curve->ways; c++)
        short_of = fewcast_at_most(short_of, curve->shots[c]);
    double enough = short_of;
    /* Intervals may widen along the curve, so the search starts from the near end. */
    while (fewcast_curve_probability(curve, enough, target) < probability) {
        if (enough >= MOST_SHOTS) return INFINITY;
        short_of = enough;
        enough *= 2;
    }
    while (enough - short_of > 1) {
        double middle = floor((short_of + enough) / 2);
        if (fewcast_curve_probability(curve, middle, target) >= probability)
            enough = middle;
        else
            short_of = middle;
    }
    return enough;
}

double fewcast_curve_shots_for(const fewcast_curve *curve, double target) {
    return fewcast_curve_shots_with_odds(curve, target, 0.5);
}

double fewcast_labels_by_class(const fewcast_curve *curve, double shots) {
    if (isnan(shots)) return NAN;
    double needed = 0;
    for (size_t c = 0; c < curve->ways; c++)
        needed += fewcast_at_least(shots - curve->shots[c], 0);
    return needed;
}

/* That a Poisson count with this mean is `needed` or more. Large counts take Wilson and Hilferty's
 * approximation, whose error is then under 0.0002. */
static double arrives(double needed, double mean) {
    if (needed > 40)
        return erfc((1 - 1 / (9 * needed) - cbrt(mean / needed)) * sqrt(4.5 * needed)) / 2;
    double term = exp(-mean), fewer = 0;
    for (int count = 0; count < needed; count++) {
        fewer += term;
        term *= mean / (count + 1);
    }
    return 1 - fewer;
}

/* The coupon collector's problem. When rows arrive at rate 1, the classes arrive independently, and
 * the expected rows are the integral over time of the probability that some class is short. */
double fewcast_labels_at_random(const fewcast_curve *curve, double shots, const double *shares) {
    enum { STEPS = 1000 };
    if (!isfinite(shots)) return shots;
    double equal = 1 / (double)curve->ways, start = 0, end = 0;
    for (size_t c = 0; c < curve->ways; c++) {
        double needed = ceil(shots - curve->shots[c]), share = shares ? shares[c] : equal;
        if (needed <= 0) continue;
        if (!(share > 0)) return INFINITY;
        start = fewcast_at_least((needed - 6 * sqrt(needed)) / share, start);
        end = fewcast_at_least((needed + 7 * sqrt(needed) + 15) / share, end);
    }
    double step = (end - start) / STEPS, rows = start;
    for (int i = 0; i < STEPS; i++) {
        double time = start + (i + 0.5) * step, complete = 1;
        for (size_t c = 0; c < curve->ways; c++)
            complete *= arrives(ceil(shots - curve->shots[c]), time * (shares ? shares[c] : equal));
        rows += step * (1 - complete);
    }
    return round(rows);
}

fewcast_target_advice fewcast_advise_on_target(const fewcast_curve *curve, double target,
                                               const double *shares) {
    double shots = fewcast_curve_shots_with_odds(curve, target, FEWCAST_ADVISED_PROBABILITY);
    return (fewcast_target_advice){
        .probability = fewcast_curve_probability(curve, 0, target),
        .ceiling_probability = fewcast_curve_probability(curve, INFINITY, target),
        .shots = shots,
        .labels_by_class = fewcast_labels_by_class(curve, shots),
        .labels_at_random = fewcast_labels_at_random(curve, shots, shares),
    };
}
