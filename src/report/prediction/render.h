/* Predictions as words, as a page and as JSON. A failure is remembered in `out`. */
#ifndef FEWCAST_REPORT_PREDICTION_RENDER_H
#define FEWCAST_REPORT_PREDICTION_RENDER_H

#include "predict/ranking.h"

/* A ranking of one prediction is shown as that prediction. */
void fewcast_describe_ranking(const fewcast_ranking *ranking, bool as_html, fewcast_text *out);
void fewcast_ranking_json(const fewcast_ranking *ranking, fewcast_text *out);

#endif
