/* The parts of the samplers that episode.c puts together. Private to this folder. */
#ifndef FEWCAST_DATA_SAMPLERS_H
#define FEWCAST_DATA_SAMPLERS_H

#include "data/episode.h"

/* The branches of an episode's stream. Their values decide every episode, for ever. */
enum { FEWCAST_BRANCH_CLASSES, FEWCAST_BRANCH_ROWS, FEWCAST_BRANCH_SHAPE, FEWCAST_BRANCH_DRAWS };

/* Meta-Dataset's limits. */
enum { FEWCAST_META_FEWEST_WAYS = 5, FEWCAST_META_MOST_WAYS = 50, FEWCAST_META_SUPPORT = 500 };

fewcast_stream fewcast_episode_stream(uint64_t seed, size_t ways, uint64_t number);

/* Takes `classes`, `shots` and the two arrays of starts, which are zeroed. */
bool fewcast_episode_take_shape(fewcast_episode *episode, size_t ways, size_t steps,
                                fewcast_arena *arena);
/* With each class's counts in support_start[c + 1] and query_start[c + 1], turns them into starts
 * and takes `support` and `queries`. */
bool fewcast_episode_take_rows(fewcast_episode *episode, fewcast_arena *arena);

/* Each returns false when out of memory. */
bool fewcast_draw_nested(const fewcast_sampler *sampler, size_t ways, fewcast_arena *arena,
                         fewcast_episode *episode);
bool fewcast_draw_meta_dataset(const fewcast_sampler *sampler, fewcast_arena *arena,
                               fewcast_episode *episode);
bool fewcast_draw_disjoint(const fewcast_sampler *sampler, size_t ways, fewcast_arena *arena,
                           fewcast_episode *episode);
bool fewcast_count_disjoint(const fewcast_sampler *sampler, size_t ways, uint64_t *episodes);

/* Maps the file's rows and checks every episode. */
fewcast_status fewcast_listed_init(fewcast_sampler *sampler, fewcast_warnings *warnings,
                                   fewcast_error *err);
fewcast_status fewcast_listed_episode(const fewcast_sampler *sampler, fewcast_arena *arena,
                                      fewcast_episode *episode, fewcast_error *err);

#endif
