#include "report/prediction/json_values.h"

#include <math.h>

cJSON *fewcast_put(fewcast_text *out, cJSON *parent, const char *key, cJSON *item) {
    if (parent && item &&
        (key ? cJSON_AddItemToObject(parent, key, item) : cJSON_AddItemToArray(parent, item)))
        return item;
    cJSON_Delete(item);
    out->failed = true;
    return NULL;
}

cJSON *fewcast_put_array(fewcast_text *out, cJSON *parent, const char *key, bool present) {
    return fewcast_put(out, parent, key, present ? cJSON_CreateArray() : cJSON_CreateNull());
}

cJSON *fewcast_put_object(fewcast_text *out, cJSON *parent, const char *key, bool present) {
    return fewcast_put(out, parent, key, present ? cJSON_CreateObject() : cJSON_CreateNull());
}

void fewcast_put_number(fewcast_text *out, cJSON *parent, const char *key, double value) {
    fewcast_put(out, parent, key, isfinite(value) ? cJSON_CreateNumber(value) : cJSON_CreateNull());
}

void fewcast_put_string(fewcast_text *out, cJSON *parent, const char *key, const char *value) {
    fewcast_put(out, parent, key, value ? cJSON_CreateString(value) : cJSON_CreateNull());
}

void fewcast_put_numbers(fewcast_text *out, cJSON *parent, const char *key, const double *values,
                         size_t count) {
    cJSON *array = fewcast_put_array(out, parent, key, values != NULL);
    for (size_t i = 0; values && i < count; i++)
        fewcast_put_number(out, array, NULL, values[i]);
}

void fewcast_put_interval(fewcast_text *out, cJSON *parent, const char *key, double low,
                          double high) {
    fewcast_put_numbers(out, parent, key, isnan(low) ? NULL : (const double[]){low, high}, 2);
}
