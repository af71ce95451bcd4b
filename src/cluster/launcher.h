/* Whether this process was started as a rank. */
#ifndef FEWCAST_CLUSTER_LAUNCHER_H
#define FEWCAST_CLUSTER_LAUNCHER_H

#include <stdbool.h>

/* True under mpirun, mpiexec or srun. Does not start MPI. */
bool fewcast_under_launcher(void);

#endif
