/* Which estimators a prediction runs. */
#ifndef FEWCAST_PREDICT_CHOOSE_H
#define FEWCAST_PREDICT_CHOOSE_H

#include "predict/user_data.h"

/* Those asked for, once checked, or else all that apply and are quick. The first `*shown` are worth
 * showing in words. The caller frees `out->items`, on failure too. */
fewcast_status fewcast_choose_estimators(fewcast_user_data *inputs, const fewcast_job *job,
                                         fewcast_estimators *out, size_t *shown,
                                         fewcast_error *err);

#endif
