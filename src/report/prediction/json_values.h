/* Building JSON with cJSON. Each call gives a value to `parent`: an object under `key`, or for NULL
 * an array. A failure is remembered in `out`, and a NULL parent is one. */
#ifndef FEWCAST_REPORT_PREDICTION_JSON_VALUES_H
#define FEWCAST_REPORT_PREDICTION_JSON_VALUES_H

#include <cJSON.h>

#include "base/text.h"

/* Returns `item`, or NULL after a failure. */
cJSON *fewcast_put(fewcast_text *out, cJSON *parent, const char *key, cJSON *item);
/* null unless it is finite. */
void fewcast_put_number(fewcast_text *out, cJSON *parent, const char *key, double value);
/* null for NULL, here and in the next. */
void fewcast_put_string(fewcast_text *out, cJSON *parent, const char *key, const char *value);
void fewcast_put_numbers(fewcast_text *out, cJSON *parent, const char *key, const double *values,
                         size_t count);
/* [low, high], or null for NaN. */
void fewcast_put_interval(fewcast_text *out, cJSON *parent, const char *key, double low,
                          double high);
/* An empty array, or null unless `present`. */
cJSON *fewcast_put_array(fewcast_text *out, cJSON *parent, const char *key, bool present);
/* Likewise an object. */
cJSON *fewcast_put_object(fewcast_text *out, cJSON *parent, const char *key, bool present);

#endif
