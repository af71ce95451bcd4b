/* Classifiers, features and estimators side by side, in words. */
#ifndef FEWCAST_REPORT_PREDICTION_COMPARISONS_H
#define FEWCAST_REPORT_PREDICTION_COMPARISONS_H

#include "predict/ranking.h"
#include "report/prediction/writer.h"

/* These two are silent with nothing to compare. */
void fewcast_describe_classifiers(const fewcast_writer *to, const fewcast_prediction *prediction);
void fewcast_describe_other_estimates(const fewcast_writer *to,
                                      const fewcast_prediction *prediction);
void fewcast_describe_order(const fewcast_writer *to, const fewcast_ranking *ranking);

#endif
