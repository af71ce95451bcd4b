/* The kinds of sampler that sampler.c chooses among. Private to this folder. */
#ifndef FEWCAST_DATA_SAMPLER_KINDS_H
#define FEWCAST_DATA_SAMPLER_KINDS_H

#include "data/episode.h"
#include "data/sampling.h"

/* Meta-Dataset's limits. */
enum { FEWCAST_META_FEWEST_WAYS = 5, FEWCAST_META_MOST_WAYS = 50, FEWCAST_META_SUPPORT = 500 };

/* The first `count` steps of a Fisher-Yates shuffle: a longer prefix extends a shorter one. */
void fewcast_shuffle_prefix(uint32_t *items, size_t size, size_t count, fewcast_stream *stream);
/* How many times over a class has so many shots and queries. Neither number is 0. */
size_t fewcast_class_portions(const fewcast_pool *pool, size_t class_index, size_t shots,
                              size_t queries);
/* The rows that can be queries when `reserve` are kept for shots. The class has that many. */
size_t fewcast_class_queries(const fewcast_pool *pool, size_t class_index, size_t reserve);

/* Each returns false when out of memory. */
bool fewcast_draw_nested(const fewcast_sampler *sampler, size_t ways, fewcast_arena *arena,
                         fewcast_episode *episode);
bool fewcast_draw_meta_dataset(const fewcast_sampler *sampler, fewcast_arena *arena,
                               fewcast_episode *episode);
bool fewcast_draw_disjoint(const fewcast_sampler *sampler, size_t ways, fewcast_arena *arena,
                           fewcast_episode *episode);
bool fewcast_count_disjoint(const fewcast_sampler *sampler, size_t ways, uint64_t *episodes);
/* Chooses the unlabelled rows of an episode that has the rest. */
bool fewcast_hide_queries(const fewcast_sampler *sampler, fewcast_arena *arena,
                          fewcast_episode *episode);

/* Maps the file's rows and checks every episode. */
fewcast_status fewcast_listed_init(fewcast_sampler *sampler, fewcast_warnings *warnings,
                                   fewcast_error *err);
fewcast_status fewcast_listed_episode(const fewcast_sampler *sampler, fewcast_arena *arena,
                                      fewcast_episode *episode, fewcast_error *err);

#endif
