/* What a user should know before acting on a prediction or a classification. */
#ifndef FEWCAST_PREDICT_WARNINGS_H
#define FEWCAST_PREDICT_WARNINGS_H

#include "estimate/unlabelled/summary.h"
#include "predict/prediction.h"

/* Adds all that a finished prediction calls for. `task` is any of its tasks. */
fewcast_status fewcast_warn_of_prediction(fewcast_prediction *prediction, const fewcast_task *task,
                                          fewcast_error *err);

/* Each of these adds its warning if there is cause. */
void fewcast_warn_of_chance(fewcast_user_data *inputs, bool near_chance, double p_value);
void fewcast_warn_of_copies(fewcast_user_data *inputs, const fewcast_forecast *forecast);
/* `wanted` is how many of them are to be labelled next, or 0. */
void fewcast_warn_of_unlabelled(fewcast_user_data *inputs,
                                const fewcast_unlabelled_summary *summary, size_t wanted);
void fewcast_warn_of_unconverged(fewcast_user_data *inputs, const fewcast_classifier *classifier,
                                 uint32_t fits);

#endif
