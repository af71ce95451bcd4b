/* The steps that fill a prediction. */
#ifndef FEWCAST_PREDICT_COMPUTE_H
#define FEWCAST_PREDICT_COMPUTE_H

#include "predict/prediction.h"

/* Fills a prediction that has its inputs. */
fewcast_status fewcast_prediction_compute(fewcast_prediction *prediction,
                                          const fewcast_config *config, fewcast_error *err);

#endif
