/* What more labels would bring, in words. Each call is silent when it has nothing to say. */
#ifndef FEWCAST_REPORT_PREDICTION_ADVICE_H
#define FEWCAST_REPORT_PREDICTION_ADVICE_H

#include "predict/prediction.h"
#include "report/prediction/writer.h"

void fewcast_describe_target(const fewcast_writer *to, const fewcast_prediction *prediction);
void fewcast_describe_curve(const fewcast_writer *to, const fewcast_prediction *prediction);
void fewcast_describe_next_rows(const fewcast_writer *to, const fewcast_prediction *prediction);

#endif
