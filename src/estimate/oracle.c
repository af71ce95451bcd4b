/* What the Gaussian model gives with all the data it could want: the queries as its shots. */
#include "estimate/gaussian/gaussian.h"

const fewcast_estimator fewcast_oracle_estimators[] = {
    {.name = "oracle",
     .description = "the Gaussian model fitted to the queries, which no real task has",
     .estimate = fewcast_estimate_gaussian,
     .needs_queries = true,
     .only_nearest_mean = true,
     .distance = FEWCAST_DISTANCE_NAIVE,
     .covariance = FEWCAST_COVARIANCE_ISOTROPIC},
    {.estimate = NULL},
};
