/* Takes all the rows of an episode's classes into the subspace of a step's means. Reading the rows
 * costs more than multiplying them, so one pass serves a batch of steps. */
#ifndef FEWCAST_STUDY_PROJECTOR_H
#define FEWCAST_STUDY_PROJECTOR_H

#include "estimate/gaussian/subspace.h"

typedef struct fewcast_projector fewcast_projector;

/* Lives in `arena`; NULL when out of memory. */
fewcast_projector *fewcast_projector_create(const fewcast_pool *pool,
                                            const fewcast_episode *episode, fewcast_arena *arena);

/* The rows x p coordinates of the episode's class `c`, taken from the task's arena; NULL when out
 * of memory. They do not depend on which steps were asked for before. */
const float *fewcast_projector_points(fewcast_projector *projector, const fewcast_task *task,
                                      const fewcast_subspace *subspace, size_t c);

#endif
