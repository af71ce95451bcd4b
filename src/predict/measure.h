/* The accuracy of a support set's classifiers on rows that were labelled later. */
#ifndef FEWCAST_PREDICT_MEASURE_H
#define FEWCAST_PREDICT_MEASURE_H

#include "predict/prediction.h"

/* Consumes `test`, on failure too. */
fewcast_status fewcast_prediction_measure(fewcast_prediction *prediction, fewcast_bank *test,
                                          fewcast_error *err);

#endif
