#include <math.h>
#include <stdlib.h>

#include "base/memory.h"
#include "report/draw/chart.h"
#include "report/prediction/render.h"

static const fewcast_axis ACCURACY_AXIS = {.label = "Expected accuracy (%)", .high = 100};

void fewcast_draw_ranking(const fewcast_ranking *ranking, fewcast_text *out) {
    size_t count = ranking->count;
    const char **names = fewcast_alloc(count, sizeof *names);
    double *values = fewcast_alloc(3 * count, sizeof *values);
    if (names && values) {
        for (size_t i = 0; i < count; i++) {
            const fewcast_estimate *estimate = &ranking->predictions[i]->estimates[0];
            names[i] = ranking->predictions[i]->name;
            values[i] = 100 * estimate->accuracy;
            values[count + i] = 100 * estimate->low;
            values[2 * count + i] = 100 * estimate->high;
        }
        fewcast_svg_bars(&(fewcast_bar_chart){.title = "Expected accuracy and its 90 % interval",
                                              .axis = ACCURACY_AXIS,
                                              .count = count,
                                              .names = names,
                                              .values = values,
                                              .low = values + count,
                                              .high = values + 2 * count,
                                              .decimals = 1},
                         out);
    } else {
        out->failed = true;
    }
    free(names);
    free(values);
}

void fewcast_draw_curve(const fewcast_prediction *prediction, fewcast_text *out) {
    const fewcast_curve *curve = &fewcast_prediction_detail(prediction)->forecast.curve;
    double shots[FEWCAST_MOST_CURVE_POINTS];
    double accuracy[FEWCAST_MOST_CURVE_POINTS];
    size_t count = fewcast_curve_points(curve, shots);
    for (size_t i = 0; i < count; i++)
        accuracy[i] = 100 * fewcast_curve_accuracy(curve, shots[i]);
    fewcast_series series = {.count = count, .x = shots, .y = accuracy};
    fewcast_rule rules[] = {{.at = 100 * curve->ceiling, .label = "ceiling"},
                            {.at = 100 * prediction->target, .label = "target"}};
    bool has_target = prediction->target > 0;
    double lowest = 100 * fmin(curve->accuracy, has_target ? prediction->target : 1);
    double highest = fmax(rules[0].at, rules[1].at);
    fewcast_svg_lines(
        &(fewcast_line_chart){.title = "Expected accuracy with more shots",
                              .x = {.label = "Shots a class", .log = true, .whole = true},
                              .y = {.label = ACCURACY_AXIS.label,
                                    .low = fmax(0, floor(lowest - 2)),
                                    .high = fmin(100, ceil(highest + 2))},
                              .series = &series,
                              .series_count = 1,
                              .rules = rules,
                              .rule_count = has_target ? 2 : 1},
        out);
}

void fewcast_draw_classes(const fewcast_prediction *prediction, const size_t *classes, size_t count,
                          fewcast_text *out) {
    const char *names[FEWCAST_LISTED_CLASSES];
    double values[FEWCAST_LISTED_CLASSES];
    for (size_t i = 0; i < count; i++) {
        names[i] = prediction->loaded.pool->class_names[classes[i]];
        values[i] = 100 * fewcast_prediction_detail(prediction)->forecast.per_class[classes[i]];
    }
    fewcast_svg_bars(&(fewcast_bar_chart){.title = "Expected accuracy by class",
                                          .axis = ACCURACY_AXIS,
                                          .count = count,
                                          .names = names,
                                          .values = values},
                     out);
}

void fewcast_draw_confusion(const fewcast_prediction *prediction, const size_t *classes,
                            size_t count, fewcast_text *out) {
    const double *confusion = fewcast_prediction_detail(prediction)->confusion;
    const char *names[FEWCAST_LISTED_CLASSES];
    double values[FEWCAST_LISTED_CLASSES * FEWCAST_LISTED_CLASSES];
    for (size_t i = 0; i < count; i++) {
        names[i] = prediction->loaded.pool->class_names[classes[i]];
        for (size_t j = 0; j < count; j++)
            values[i * count + j] =
                100 * confusion[classes[i] * prediction->episode.ways + classes[j]];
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
