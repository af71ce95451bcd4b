/* The model that reads the shots alone: small networks over the evidence. tools/fit/train.py
 * repeats their arithmetic. */
#ifndef FEWCAST_ESTIMATE_FEWCAST_SHOTS_MODEL_H
#define FEWCAST_ESTIMATE_FEWCAST_SHOTS_MODEL_H

#include "estimate/fewcast/model.h"

typedef struct fewcast_shots_output {
    fewcast_model_output model;
    /* The p-value of the test against chance; NaN at one shot a class. */
    double chance_p_value;
    /* Rows: each shot's worst held-out margin in standard deviations; NULL at one shot a class. */
    const double *margins;
} fewcast_shots_output;

/* Without `detailed`, the growth, the classes' widths and the errors are left out. The arrays are
 * taken from task->arena. */
fewcast_status fewcast_shots_model_run(fewcast_task *task, bool detailed, fewcast_shots_output *out,
                                       fewcast_error *err);

#endif
