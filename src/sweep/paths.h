/* Chooses how a checked plan is computed: Gram matrices, solvers and the size of blocks. */
#ifndef FEWCAST_SWEEP_PATHS_H
#define FEWCAST_SWEEP_PATHS_H

#include "sweep/plan.h"

/* Fills the plan's groups, block count and Gram sizes. */
void fewcast_plan_choose_paths(fewcast_plan *plan);

/* Whether ranks solve an episode of this many classes together. */
bool fewcast_solves_jointly(fewcast_solver solver, const fewcast_estimators *estimators,
                            size_t ways);

#endif
