/* The ranks of a communicator as a team that solves wide episodes with ScaLAPACK. */
#ifndef FEWCAST_MPI_JOINT_TEAM_H
#define FEWCAST_MPI_JOINT_TEAM_H

#include <mpi.h>

#include "sweep/worker.h"

/* Collective, with one status for all. Part i is rank i. The team talks on its own duplicate of
 * `ranks`, so it never meets the caller's messages. */
fewcast_status fewcast_team_create(MPI_Comm ranks, fewcast_team **out, fewcast_error *err);
/* Collective; accepts NULL. */
void fewcast_team_free(fewcast_team *team);

/* Has `solve` call `poll` between its steps. Once that is true on any rank, it ends on all with
 * FEWCAST_STOPPED. `poll` may be NULL. */
void fewcast_team_set_poll(fewcast_team *team, fewcast_poll_fn *poll, void *context);

#endif
