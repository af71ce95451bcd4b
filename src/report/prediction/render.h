/* Predictions as words, as a page and as JSON. A failure is remembered in `out`. */
#ifndef FEWCAST_REPORT_PREDICTION_RENDER_H
#define FEWCAST_REPORT_PREDICTION_RENDER_H

#include "predict/prediction.h"

/* One prediction, or several with the most accurate first. */
typedef struct fewcast_ranking {
    const fewcast_prediction **predictions;
    size_t count;
    const char *caveat; /* NULL, or why they may not be comparable */
} fewcast_ranking;

void fewcast_describe_ranking(const fewcast_ranking *ranking, bool as_html, fewcast_text *out);
void fewcast_ranking_json(const fewcast_ranking *ranking, fewcast_text *out);

/* The figures of the page, as SVG. `classes` lists those to show, in order. */
void fewcast_draw_ranking(const fewcast_ranking *ranking, fewcast_text *out);
void fewcast_draw_curve(const fewcast_prediction *prediction, fewcast_text *out);
void fewcast_draw_classes(const fewcast_prediction *prediction, const size_t *classes, size_t count,
                          fewcast_text *out);
void fewcast_draw_confusion(const fewcast_prediction *prediction, const size_t *classes,
                            size_t count, fewcast_text *out);

/* The most classes that a table or a figure lists. */
enum { FEWCAST_LISTED_CLASSES = 30 };

#endif
