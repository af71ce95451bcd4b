/* Where the errors are expected, in words. Each call is silent when it has nothing to say. */
#ifndef FEWCAST_REPORT_PREDICTION_CLASSES_H
#define FEWCAST_REPORT_PREDICTION_CLASSES_H

#include "predict/prediction.h"
#include "report/prediction/writer.h"

/* The weakest classes and the likeliest confusions of the recommended classifier. */
void fewcast_describe_classes(const fewcast_writer *to, const fewcast_prediction *prediction);
void fewcast_describe_suspects(const fewcast_writer *to, const fewcast_prediction *prediction);

#endif
