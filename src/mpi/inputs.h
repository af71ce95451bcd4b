/* What a job reads, on every rank: rank 0 fills it, and the others get it from rank 0. */
#ifndef FEWCAST_MPI_INPUTS_H
#define FEWCAST_MPI_INPUTS_H

#include "io/load.h"
#include "mpi/host.h"
#include "sweep/plan.h"

typedef struct fewcast_inputs {
    const fewcast_job *job;
    fewcast_loaded *banks; /* only rank 0 has their preprocessing */
    fewcast_catalogue catalogue;
    fewcast_source *sources;
    void **gram_memory; /* for fewcast_worker_create */
    fewcast_host *node;
    bool node_has_start, node_has_entries; /* of the catalogue */
} fewcast_inputs;

/* Empty inputs. The caller clears them, on failure too. */
fewcast_status fewcast_inputs_init(fewcast_inputs *inputs, const fewcast_job *job,
                                   fewcast_error *err);
/* Collective once they were spread. */
void fewcast_inputs_clear(fewcast_inputs *inputs);

/* The plan borrows the inputs, and stays valid when they are spread. */
fewcast_status fewcast_inputs_plan(fewcast_inputs *inputs, fewcast_warnings *warnings,
                                   fewcast_plan **out, fewcast_error *err);

/* Collective, with one status for all. Leaves one copy of each pool and of the catalogue a node. */
fewcast_status fewcast_inputs_spread(fewcast_inputs *inputs, fewcast_warnings *warnings,
                                     fewcast_error *err);
/* Collective, after spreading. Sets gram_memory where the ranks of a node can share it. */
void fewcast_inputs_share_gram(fewcast_inputs *inputs, const fewcast_plan *plan,
                               fewcast_warnings *warnings);

#endif
