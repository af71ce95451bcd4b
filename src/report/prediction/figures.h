/* The figures of a prediction's page, as SVG. A failure is remembered in `out`. */
#ifndef FEWCAST_REPORT_PREDICTION_FIGURES_H
#define FEWCAST_REPORT_PREDICTION_FIGURES_H

#include "estimate/fewcast/curve.h"
#include "predict/user_data.h"

/* The most classes that a table or a figure lists. */
enum { FEWCAST_LISTED_CLASSES = 30 };

/* Bars, with the intervals as whiskers. */
void fewcast_draw_estimates(const char *title, const char *const *names,
                            const fewcast_estimate *estimates, size_t count, fewcast_text *out);
/* A `target` of 0 is none. */
void fewcast_draw_curve(const fewcast_curve *curve, double target, fewcast_text *out);
/* `classes` lists those to show, in order. */
void fewcast_draw_classes(const fewcast_user_data *inputs, const fewcast_estimate *estimates,
                          const size_t *classes, size_t count, fewcast_text *out);
void fewcast_draw_confusion(const fewcast_user_data *inputs, const double *confusion,
                            const size_t *classes, size_t count, fewcast_text *out);

#endif
