#include "estimate/fewcast/forecast.h"

#include "estimate/fewcast/scalar.h"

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

double fewcast_curve_accuracy(const fewcast_curve *curve, double shots) {
    if (isnan(curve->ceiling)) return NAN;
    double left = error_left(curve, shots);
    if (left >= 1) return curve->accuracy;
    double progress = (1 - left) / (1 + curve->convergence * left);
    double start = fewcast_logit(curve->accuracy);
    double logit = start + progress * (fewcast_logit(curve->ceiling) - start);
    return fewcast_clamp(fewcast_logistic(logit), curve->accuracy, curve->ceiling);
}

double fewcast_curve_shots_for(const fewcast_curve *curve, double target) {
    if (isnan(curve->ceiling) || isnan(target)) return NAN;
    double short_of = INFINITY, enough = MOST_SHOTS;
    for (size_t c = 0; c < curve->ways; c++)
        short_of = fewcast_at_most(short_of, curve->shots[c]);
    if (curve->accuracy >= target) return short_of;
    if (fewcast_curve_accuracy(curve, enough) < target) return INFINITY;
    while (enough - short_of > 1) {
        double middle = floor((short_of + enough) / 2);
        if (fewcast_curve_accuracy(curve, middle) >= target)
            enough = middle;
        else
            short_of = middle;
    }
    return enough;
}
