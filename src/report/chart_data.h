/* A line chart that owns its points, filled one series after another. */
#ifndef FEWCAST_REPORT_CHART_DATA_H
#define FEWCAST_REPORT_CHART_DATA_H

#include "report/draw/chart.h"

typedef struct fewcast_chart_data {
    fewcast_line_chart chart; /* the caller sets the title, the axes and the rules */
    fewcast_series *series;
    double *points;
    size_t most_points;
    bool failed;
} fewcast_chart_data;

fewcast_chart_data fewcast_chart_data_of(size_t most_series, size_t most_points);
/* The name is borrowed. */
void fewcast_chart_data_series(fewcast_chart_data *plot, const char *name, size_t style);
void fewcast_chart_data_theory(fewcast_chart_data *plot, const char *name);
/* Adds to the last series. `margin` is half the band's height, or NaN. */
void fewcast_chart_data_point(fewcast_chart_data *plot, double x, double y, double margin);
/* The chart, for the caller to free; the plot is freed. */
fewcast_text fewcast_chart_data_finish(fewcast_chart_data *plot);

#endif
