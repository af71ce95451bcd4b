/* The kinds of sampler that sampler.c chooses among. Private to this folder. */
#ifndef FEWCAST_DATA_SAMPLER_KINDS_H
#define FEWCAST_DATA_SAMPLER_KINDS_H

#include "data/episode.h"
#include "data/sampling.h"

/* Meta-Dataset's limits. */
enum { FEWCAST_META_FEWEST_WAYS = 5, FEWCAST_META_MOST_WAYS = 50, FEWCAST_META_SUPPORT = 500 };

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
