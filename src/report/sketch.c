#include "report/sketch.h"

#include <stdlib.h>

#include "base/memory.h"

enum { X, Y, LOW, HIGH, ARRAYS };

fewcast_sketch fewcast_sketch_of(size_t most_series, size_t most_points) {
    fewcast_sketch sketch = {
        .series = fewcast_alloc(most_series, sizeof *sketch.series),
        .points = fewcast_alloc(most_series, ARRAYS * most_points * sizeof *sketch.points),
        .most_points = most_points,
    };
    sketch.failed = !sketch.series || !sketch.points;
    sketch.chart.series = sketch.series;
    return sketch;
}

static double *array(const fewcast_sketch *sketch, size_t series, size_t which) {
    return sketch->points + (series * ARRAYS + which) * sketch->most_points;
}

void fewcast_sketch_series(fewcast_sketch *sketch, const char *name, size_t style) {
    if (sketch->failed) return;
    size_t s = sketch->chart.series_count++;
    sketch->series[s] = (fewcast_series){.name = name,
                                         .style = style,
                                         .x = array(sketch, s, X),
                                         .y = array(sketch, s, Y),
                                         .low = array(sketch, s, LOW),
                                         .high = array(sketch, s, HIGH)};
}

void fewcast_sketch_theory(fewcast_sketch *sketch, const char *name) {
    fewcast_sketch_series(sketch, name, 0);
    if (!sketch->failed) sketch->series[sketch->chart.series_count - 1].is_theory = true;
}

void fewcast_sketch_point(fewcast_sketch *sketch, double x, double y, double margin) {
    if (sketch->failed) return;
    size_t s = sketch->chart.series_count - 1;
    size_t i = sketch->series[s].count++;
    array(sketch, s, X)[i] = x;
    array(sketch, s, Y)[i] = y;
    array(sketch, s, LOW)[i] = y - margin;
    array(sketch, s, HIGH)[i] = y + margin;
}

fewcast_text fewcast_sketch_finish(fewcast_sketch *sketch) {
    fewcast_text svg = {.failed = sketch->failed};
    if (!sketch->failed) fewcast_svg_lines(&sketch->chart, &svg);
    free(sketch->series);
    free(sketch->points);
    *sketch = (fewcast_sketch){.failed = true};
    return svg;
}
