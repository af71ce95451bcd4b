#include "estimate/fewcast/interval.h"

#include "estimate/fewcast/scalar.h"

static const double TAIL_LOGIT = 2.9444389791664403; /* of 0.95 */

fewcast_estimate fewcast_with_interval(double accuracy, fewcast_half_widths widths, double noise) {
    if (isnan(accuracy)) return (fewcast_estimate){NAN, NAN, NAN};
    double angle = fewcast_angle(accuracy), counting = fewcast_square(FEWCAST_NORMAL_95) * noise;
    double low = fewcast_accuracy_at(angle - sqrt(fewcast_square(widths.below) + counting));
    double high = fewcast_accuracy_at(angle + sqrt(fewcast_square(widths.above) + counting));
    /* Less than half a query wrong is none wrong. */
    if (high > 1 - 2 * noise) high = 1;
    return (fewcast_estimate){accuracy, fewcast_at_most(low, accuracy),
                              fewcast_at_least(high, accuracy)};
}

double fewcast_count_limit(double count) {
    return exp(log(0.05) / count);
}

double fewcast_chance_limit(size_t ways, double noise) {
    /* Two standard deviations of a test on the queries, or on 50 rows a class at most. */
    double chance = 1 / (double)ways;
    return fewcast_accuracy_at(fewcast_angle(chance) -
                               sqrt(fewcast_at_least(4 * noise, chance / 50)));
}

fewcast_half_widths fewcast_widened_to(fewcast_half_widths widths, double accuracy, double limit) {
    if (!(accuracy > limit)) return widths;
    double below = fewcast_angle(accuracy) - fewcast_angle(limit);
    if (!(below > widths.below)) return widths;
    /* What the lower tail loses, the upper may gain: the interval still holds 90 %. */
    double lower_tail = fewcast_logistic(-TAIL_LOGIT * below / widths.below);
    return (fewcast_half_widths){below,
                                 widths.above * fewcast_logit(0.9 + lower_tail) / TAIL_LOGIT};
}

double fewcast_probability_of(double accuracy, fewcast_half_widths widths, double target) {
    if (isnan(accuracy) || isnan(target)) return NAN;
    if (target <= 0 || target > 1) return target <= 0;
    double lead = fewcast_angle(accuracy) - fewcast_angle(target);
    double width = fewcast_at_least(lead > 0 ? widths.below : widths.above, 1e-9);
    return fewcast_logistic(TAIL_LOGIT * lead / width);
}
