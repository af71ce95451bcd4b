/* Checks a job against its banks, and makes its plan. */
#ifndef FEWCAST_SWEEP_PLANNER_H
#define FEWCAST_SWEEP_PLANNER_H

#include "sweep/plan.h"

/* Refuses every job that could not finish, before any long work. Reads no feature values, and
 * borrows all its arguments. `catalogue` is NULL unless the job names one. */
fewcast_status fewcast_plan_create(const fewcast_job *job, const fewcast_source *sources,
                                   const fewcast_catalogue *catalogue, fewcast_warnings *warnings,
                                   fewcast_plan **out, fewcast_error *err);
void fewcast_plan_free(fewcast_plan *plan);

#endif
