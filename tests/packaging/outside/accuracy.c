/* Prints the prediction for a file as JSON, in the user's locale. */
#include <locale.h>
#include <stdio.h>

#include <fewcast/fewcast.h>

int main(int argc, char **argv) {
    if (argc != 2 || !setlocale(LC_ALL, "")) return 2;
    fewcast_error err;
    fewcast_config *config = NULL;
    fewcast_features *support = NULL;
    fewcast_prediction *prediction = NULL;
    char *json = NULL;
    int failed = fewcast_config_create(&config, &err) ||
                 fewcast_config_set(config, "target", "0.75", &err) ||
                 fewcast_config_set(config, "name", "shots", &err) ||
                 fewcast_features_read(argv[1], config, &support, &err) ||
                 fewcast_predict(support, config, &prediction, &err) ||
                 fewcast_prediction_render(&prediction, 1, FEWCAST_OUTPUT_JSON, &json, &err);
    printf("%s", failed ? err.message : json);
    fewcast_string_free(json);
    fewcast_prediction_free(prediction);
    fewcast_features_free(support);
    fewcast_config_free(config);
    return failed;
}
