#include "report/prediction/figures.h"

#include <math.h>
#include <stdlib.h>

#include "base/memory.h"
#include "report/draw/chart.h"
#include "report/prediction/curve_points.h"

static const fewcast_axis ACCURACY_AXIS = {.label = "Expected accuracy (%)", .high = 100};

/* Writes `count` accuracies in per cent, then as many lower ends, then the upper ends. */
static void spread_out(const fewcast_estimate *estimates, size_t count, double *values) {
    for (size_t i = 0; i < count; i++) {
        values[i] = 100 * estimates[i].accuracy;
        values[count + i] = 100 * estimates[i].low;
        values[2 * count + i] = 100 * estimates[i].high;
    }
}

void fewcast_draw_estimates(const char *title, const char *const *names,
                            const fewcast_estimate *estimates, size_t count, fewcast_text *out) {
    double *values = fewcast_alloc(3 * count, sizeof *values);
    out->failed |= !values;
    if (!values) return;
    spread_out(estimates, count, values);
    fewcast_svg_bars(&(fewcast_bar_chart){.title = title,
                                          .axis = ACCURACY_AXIS,
                                          .count = count,
                                          .names = names,
                                          .values = values,
                                          .low = values + count,
                                          .high = values + 2 * count,
                                          .decimals = 1},
                     out);
    free(values);
}

void fewcast_draw_curve(const fewcast_curve *curve, double target, fewcast_text *out) {
    double shots[FEWCAST_MOST_CURVE_POINTS];
    fewcast_estimate estimates[FEWCAST_MOST_CURVE_POINTS];
    double values[3 * FEWCAST_MOST_CURVE_POINTS];
    size_t count = fewcast_curve_points(curve, shots);
    double lowest = target > 0 ? target : 1;
    double highest = fmax(target, curve->ceiling);
    for (size_t i = 0; i < count; i++) {
        estimates[i] = fewcast_curve_estimate(curve, shots[i]);
        lowest = fmin(lowest, estimates[i].low);
        highest = fmax(highest, estimates[i].high);
    }
    spread_out(estimates, count, values);
    fewcast_series series = {
        .count = count, .x = shots, .y = values, .low = values + count, .high = values + 2 * count};
    fewcast_rule rules[] = {{.at = 100 * curve->ceiling, .label = "unlimited shots"},
                            {.at = 100 * target, .label = "target"}};
    fewcast_svg_lines(
        &(fewcast_line_chart){.title = "With more shots, and the 90 % interval",
                              .x = {.label = "Shots a class", .log = true, .whole = true},
                              .y = {.label = ACCURACY_AXIS.label,
                                    .low = fmax(0, floor(100 * lowest - 2)),
                                    .high = fmin(100, ceil(100 * highest + 2))},
                              .series = &series,
                              .series_count = 1,
                              .rules = rules,
                              .rule_count = target > 0 ? 2 : 1},
        out);
}

void fewcast_draw_classes(const fewcast_user_data *inputs, const fewcast_estimate *estimates,
                          const size_t *classes, size_t count, fewcast_text *out) {
    const char *names[FEWCAST_LISTED_CLASSES];
    fewcast_estimate listed[FEWCAST_LISTED_CLASSES];
    for (size_t i = 0; i < count; i++) {
        names[i] = fewcast_class_name(inputs, classes[i]);
        listed[i] = estimates[classes[i]];
    }
    fewcast_draw_estimates("By class, with the 90 % interval", names, listed, count, out);
}

void fewcast_draw_confusion(const fewcast_user_data *inputs, const double *confusion,
                            const size_t *classes, size_t count, fewcast_text *out) {
    const char *names[FEWCAST_LISTED_CLASSES];
    double values[FEWCAST_LISTED_CLASSES * FEWCAST_LISTED_CLASSES];
    for (size_t i = 0; i < count; i++) {
        names[i] = fewcast_class_name(inputs, classes[i]);
        for (size_t j = 0; j < count; j++)
            values[i * count + j] = 100 * confusion[classes[i] * inputs->set.ways + classes[j]];
    }
    fewcast_svg_heat_map(&(fewcast_heat_map){.title = "Where each class's items are expected to go",
                                             .row_label = "True class",
                                             .column_label = "Taken for",
                                             .value_label = "Share (%)",
                                             .rows = count,
                                             .columns = count,
                                             .row_names = names,
                                             .column_names = names,
                                             .values = values,
                                             .high = 100},
                         out);
}
