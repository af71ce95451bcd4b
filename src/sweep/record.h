/* Fills a block's record from what a worker has computed, by the columns of the plan's layout. */
#ifndef FEWCAST_SWEEP_RECORD_H
#define FEWCAST_SWEEP_RECORD_H

#include "sweep/plan.h"

/* Writes the columns of the episode and of its classes. `computed` needs no trials. */
fewcast_status fewcast_record_episode(const fewcast_plan *plan, const fewcast_block *block,
                                      size_t index, fewcast_computed computed, fewcast_word *record,
                                      fewcast_error *err);
/* Writes the columns of a task. */
fewcast_status fewcast_record_task(const fewcast_plan *plan, const fewcast_block *block,
                                   size_t index, fewcast_computed computed, fewcast_word *record,
                                   fewcast_error *err);

#endif
