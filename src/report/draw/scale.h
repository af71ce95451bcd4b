/* An axis laid out: its range, its ticks, and where a value falls. */
#ifndef FEWCAST_REPORT_DRAW_SCALE_H
#define FEWCAST_REPORT_DRAW_SCALE_H

#include "report/draw/chart.h"

enum { FEWCAST_MOST_TICKS = 16 };

/* The least and the greatest of some values; `low` > `high` while there is none. */
typedef struct fewcast_extent {
    double low, high;
} fewcast_extent;

fewcast_extent fewcast_extent_empty(void);
/* Ignores a value that is not finite. */
void fewcast_extent_add(fewcast_extent *extent, double value);

typedef struct fewcast_scale {
    double low, high;
    bool log;
    double from, to; /* the pixels of `low` and `high` */
    double ticks[FEWCAST_MOST_TICKS];
    size_t tick_count;
} fewcast_scale;

/* The least of 1, 2 and 5 times a power of ten that is not below `least`, which is positive. */
double fewcast_round_step(double least);

fewcast_scale fewcast_scale_of(const fewcast_axis *axis, fewcast_extent data, double from,
                               double to);
/* A value beyond the range falls on its edge. */
double fewcast_scale_pixel(const fewcast_scale *scale, double value);

#endif
