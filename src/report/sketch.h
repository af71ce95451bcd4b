/* A line chart that owns its points, filled one series after another. */
#ifndef FEWCAST_REPORT_SKETCH_H
#define FEWCAST_REPORT_SKETCH_H

#include "report/draw/chart.h"

typedef struct fewcast_sketch {
    fewcast_line_chart chart; /* the caller sets the title, the axes and the rules */
    fewcast_series *series;
    double *points;
    size_t most_points;
    bool failed;
} fewcast_sketch;

fewcast_sketch fewcast_sketch_of(size_t most_series, size_t most_points);
/* The name is borrowed. */
void fewcast_sketch_series(fewcast_sketch *sketch, const char *name, size_t style);
void fewcast_sketch_theory(fewcast_sketch *sketch, const char *name);
/* Adds to the last series. `margin` is half the band's height, or NaN. */
void fewcast_sketch_point(fewcast_sketch *sketch, double x, double y, double margin);
/* The chart, for the caller to free; the sketch is freed. */
fewcast_text fewcast_sketch_finish(fewcast_sketch *sketch);

#endif
