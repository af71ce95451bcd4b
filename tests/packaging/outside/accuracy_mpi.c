/* Prints the paper's estimate for a file, solved by all ranks together. */
#include <stdio.h>

#include <fewcast/fewcast_mpi.h>

int main(int argc, char **argv) {
    if (argc != 2) return 2;
    MPI_Init(&argc, &argv);
    fewcast_error err;
    fewcast_config *config = NULL;
    fewcast_features *support = NULL;
    fewcast_prediction *prediction = NULL;
    int failed = fewcast_config_create(&config, &err) ||
                 fewcast_config_set(config, "solver", "scalapack", &err) ||
                 fewcast_config_set(config, "estimators", "paper", &err) ||
                 fewcast_features_read(argv[1], config, &support, &err) ||
                 fewcast_predict_mpi(MPI_COMM_WORLD, support, config, &prediction, &err);
    if (failed) puts(err.message);
    if (prediction) printf("%f\n", fewcast_prediction_accuracy(prediction, "paper"));
    fewcast_prediction_free(prediction);
    fewcast_features_free(support);
    fewcast_config_free(config);
    MPI_Finalize();
    return failed;
}
