#include "estimate/fewcast/interval.h"

#include "estimate/fewcast/scalar.h"

fewcast_estimate fewcast_with_interval(double accuracy, fewcast_half_widths widths, double noise) {
    if (isnan(accuracy)) return (fewcast_estimate){NAN, NAN, NAN};
    double angle = fewcast_angle(accuracy), counting = fewcast_square(FEWCAST_NORMAL_95) * noise;
    double low = fewcast_accuracy_at(angle - sqrt(fewcast_square(widths.below) + counting));
    double high = fewcast_accuracy_at(angle + sqrt(fewcast_square(widths.above) + counting));
    return (fewcast_estimate){accuracy, fewcast_at_most(low, accuracy),
                              fewcast_at_least(high, accuracy)};
}
