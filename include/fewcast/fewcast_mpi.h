/* What libfewcast_mpi adds. It holds all of libfewcast too, so link one or the other. */
#ifndef FEWCAST_FEWCAST_MPI_H
#define FEWCAST_FEWCAST_MPI_H

#include <mpi.h>

#include "fewcast/fewcast.h"

#ifdef __cplusplus
extern "C" {
#endif

/* fewcast_predict, where the ranks solve the Gaussian estimators together with ScaLAPACK: from
 * thousands of classes up, or when the config's solver is "scalapack".
 *
 * Collective over `ranks`, with one status and message for all. Only rank 0 reads `support` and
 * `config`, and only its `*out` is not NULL. The caller starts and ends MPI. */
FEWCAST_API fewcast_status fewcast_predict_mpi(MPI_Comm ranks, const fewcast_features *support,
                                               const fewcast_config *config,
                                               fewcast_prediction **out, fewcast_error *err);

#ifdef __cplusplus
}
#endif

#endif
