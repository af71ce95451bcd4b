/* What a newcomer needs first: the expected accuracy, what it means, and what it is about. */
#ifndef FEWCAST_REPORT_PREDICTION_LEAD_H
#define FEWCAST_REPORT_PREDICTION_LEAD_H

#include "predict/prediction.h"
#include "report/prediction/writer.h"

/* For the recommended classifier. With `explain` it says what the figures mean. */
void fewcast_describe_lead(const fewcast_writer *to, const fewcast_prediction *prediction,
                           bool explain);

#endif
