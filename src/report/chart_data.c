#include "report/chart_data.h"

#include <stdlib.h>

#include "base/memory.h"

enum { X, Y, LOW, HIGH, ARRAYS };

fewcast_chart_data fewcast_chart_data_of(size_t most_series, size_t most_points) {
    fewcast_chart_data plot = {
        .series = fewcast_alloc(most_series, sizeof *plot.series),
        .points = fewcast_alloc(most_series, ARRAYS * most_points * sizeof *plot.points),
        .most_points = most_points,
    };
    plot.failed = !plot.series || !plot.points;
    plot.chart.series = plot.series;
    return plot;
}

static double *array(const fewcast_chart_data *plot, size_t series, size_t which) {
    return plot->points + (series * ARRAYS + which) * plot->most_points;
}

void fewcast_chart_data_series(fewcast_chart_data *plot, const char *name, size_t style) {
    if (plot->failed) return;
    size_t s = plot->chart.series_count++;
    plot->series[s] = (fewcast_series){.name = name,
                                       .style = style,
                                       .x = array(plot, s, X),
                                       .y = array(plot, s, Y),
                                       .low = array(plot, s, LOW),
                                       .high = array(plot, s, HIGH)};
}

void fewcast_chart_data_theory(fewcast_chart_data *plot, const char *name) {
    fewcast_chart_data_series(plot, name, 0);
    if (!plot->failed) plot->series[plot->chart.series_count - 1].is_theory = true;
}

void fewcast_chart_data_point(fewcast_chart_data *plot, double x, double y, double margin) {
    if (plot->failed) return;
    size_t s = plot->chart.series_count - 1;
    size_t i = plot->series[s].count++;
    array(plot, s, X)[i] = x;
    array(plot, s, Y)[i] = y;
    array(plot, s, LOW)[i] = y - margin;
    array(plot, s, HIGH)[i] = y + margin;
}

fewcast_text fewcast_chart_data_finish(fewcast_chart_data *plot) {
    fewcast_text svg = {.failed = plot->failed};
    if (!plot->failed) fewcast_svg_lines(&plot->chart, &svg);
    free(plot->series);
    free(plot->points);
    *plot = (fewcast_chart_data){.failed = true};
    return svg;
}
