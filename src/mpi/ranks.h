/* The ranks of a communicator, for a run. */
#ifndef FEWCAST_MPI_RANKS_H
#define FEWCAST_MPI_RANKS_H

#include "mpi/host.h"
#include "sweep/run.h"

typedef struct fewcast_mpi_ranks {
    fewcast_ranks ranks;
    MPI_Comm comm;
    fewcast_host *node; /* holds the run's banks, so it is freed after the run is cleared */
} fewcast_mpi_ranks;

/* `comm` must carry no other messages during the run. The caller frees out->node. */
void fewcast_mpi_ranks_init(MPI_Comm comm, fewcast_mpi_ranks *out);

#endif
