/* Waiting without spinning. MPI's own waits hold a core, which a busy rank may need. */
#ifndef FEWCAST_MPI_WAIT_H
#define FEWCAST_MPI_WAIT_H

#include <math.h>
#include <mpi.h>

#include "base/clock.h"

/* One pause in a wait that began at `since`: none at first, then longer, up to a millisecond. */
static inline void fewcast_wait(double since) {
    double waited = fewcast_seconds() - since;
    if (waited > 100e-6) fewcast_sleep(fmin(waited / 8, 1e-3));
}

/* Returns when MPI_Wait on `request` would not block. */
static inline void fewcast_wait_until(MPI_Request request) {
    double since = fewcast_seconds();
    for (int done = 0;; fewcast_wait(since)) {
        MPI_Request_get_status(request, &done, MPI_STATUS_IGNORE);
        if (done) return;
    }
}

#endif
