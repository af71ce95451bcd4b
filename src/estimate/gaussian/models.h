/* The Gaussian models: a choice of distance and of covariance. */
#ifndef FEWCAST_ESTIMATE_GAUSSIAN_MODELS_H
#define FEWCAST_ESTIMATE_GAUSSIAN_MODELS_H

#include <stdbool.h>

typedef enum {
    FEWCAST_DISTANCE_NAIVE,
    FEWCAST_DISTANCE_PAPER,
    FEWCAST_DISTANCE_PROJECTED,
    FEWCAST_DISTANCES
} fewcast_distance;

typedef enum {
    FEWCAST_COVARIANCE_IDENTITY,
    FEWCAST_COVARIANCE_SHARED,
    FEWCAST_COVARIANCE_ISOTROPIC,
    FEWCAST_COVARIANCE_FULL,
    FEWCAST_COVARIANCES,
    FEWCAST_COVARIANCE_BY_RULE = FEWCAST_COVARIANCES /* the paper's choice of shared or full */
} fewcast_covariance;

/* A set of Gaussian models, and their accuracies once `solved`. */
typedef struct fewcast_gaussians {
    bool wanted[FEWCAST_DISTANCES][FEWCAST_COVARIANCES];
    bool solved[FEWCAST_DISTANCES][FEWCAST_COVARIANCES];
    double accuracy[FEWCAST_DISTANCES][FEWCAST_COVARIANCES];
} fewcast_gaussians;

#endif
