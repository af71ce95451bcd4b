/* Whether this process was started as a rank. Nothing here starts MPI. */
#ifndef FEWCAST_MPI_LAUNCHER_H
#define FEWCAST_MPI_LAUNCHER_H

#include <stdbool.h>

/* True under mpirun, mpiexec or srun. */
bool fewcast_under_launcher(void);

/* True when a launcher started this very command on several ranks, and this is not the first.
 * False inside a script that each rank runs, where each may have a command of its own. */
bool fewcast_is_spare_rank(void);

#endif
