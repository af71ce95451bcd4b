#include "report/draw/scale.h"

#include <math.h>

static const double MARGIN = 0.03;

fewcast_extent fewcast_extent_empty(void) {
    return (fewcast_extent){INFINITY, -INFINITY};
}

void fewcast_extent_add(fewcast_extent *extent, double value) {
    if (!isfinite(value)) return;
    if (value < extent->low) extent->low = value;
    if (value > extent->high) extent->high = value;
}

double fewcast_round_step(double least) {
    double power = pow(10, floor(log10(least)));
    double leading = least / power * (1 - 1e-9);
    if (leading <= 1) return power;
    if (leading <= 2) return 2 * power;
    return (leading <= 5 ? 5 : 10) * power;
}

static void add_tick(fewcast_scale *scale, double value) {
    double slack = 1e-9 * (scale->log ? value : scale->high - scale->low);
    if (value >= scale->low - slack && value <= scale->high + slack &&
        scale->tick_count < FEWCAST_MOST_TICKS)
        scale->ticks[scale->tick_count++] = value + 0.0; /* never -0 */
}

static void linear_ticks(fewcast_scale *scale, bool whole) {
    double step = fewcast_round_step((scale->high - scale->low) / 8);
    if (whole) step = fmax(step, 1);
    double first = floor(scale->low / step);
    scale->tick_count = 0;
    for (int i = 0; i < FEWCAST_MOST_TICKS; i++)
        add_tick(scale, (first + i) * step);
}

static void log_ticks(fewcast_scale *scale) {
    double decades = log10(scale->high / scale->low);
    int stride = 1 + (int)(decades / 8);
    for (int exponent = (int)floor(log10(scale->low)); exponent <= log10(scale->high) + 1e-9;
         exponent += stride) {
        double power = pow(10, exponent);
        add_tick(scale, power);
        if (decades > 3.2) continue;
        add_tick(scale, 2 * power);
        if (decades < 1.9) add_tick(scale, 3 * power);
        add_tick(scale, 5 * power);
    }
}

static fewcast_extent linear_range(const fewcast_axis *axis, fewcast_extent data) {
    if (data.low > data.high) return (fewcast_extent){0, 1};
    if (axis->with_zero) fewcast_extent_add(&data, 0);
    double span = data.high - data.low;
    double size = fmax(fabs(data.low), fabs(data.high));
    double margin = span > 1e-4 * size ? MARGIN * span : fmax(0.1 * size, size > 0 ? 0 : 1);
    bool starts_at_zero = axis->with_zero && data.low == 0;
    return (fewcast_extent){starts_at_zero ? 0 : data.low - margin, data.high + margin};
}

static fewcast_extent log_range(fewcast_extent data) {
    if (data.low > data.high || data.low <= 0) return (fewcast_extent){1, 10};
    double margin = data.high > 1.001 * data.low ? pow(data.high / data.low, MARGIN) : 1.5;
    return (fewcast_extent){data.low / margin, data.high * margin};
}

fewcast_scale fewcast_scale_of(const fewcast_axis *axis, fewcast_extent data, double from,
                               double to) {
    fewcast_extent range = {axis->low, axis->high};
    if (!(range.low < range.high)) range = axis->log ? log_range(data) : linear_range(axis, data);
    fewcast_scale scale = {
        .low = range.low, .high = range.high, .log = axis->log, .from = from, .to = to};
    if (axis->log) log_ticks(&scale);
    if (scale.tick_count < 3) linear_ticks(&scale, axis->whole);
    return scale;
}

double fewcast_scale_pixel(const fewcast_scale *scale, double value) {
    value = fmin(fmax(value, scale->low), scale->high);
    double share = scale->log ? log(value / scale->low) / log(scale->high / scale->low)
                              : (value - scale->low) / (scale->high - scale->low);
    return scale->from + share * (scale->to - scale->from);
}
