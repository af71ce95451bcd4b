/* What was found for one classifier, as JSON. */
#ifndef FEWCAST_REPORT_PREDICTION_JSON_ASSESSMENT_H
#define FEWCAST_REPORT_PREDICTION_JSON_ASSESSMENT_H

#include "predict/prediction.h"
#include "report/prediction/json_values.h"

/* Adds "estimates", "test" and the notes on its fits to `object`. */
void fewcast_put_assessment(fewcast_text *out, cJSON *object, const fewcast_prediction *prediction,
                            const fewcast_assessment *assessment);

#endif
