/* Episodes, computed from their number or looked up in a catalogue. */
#ifndef FEWCAST_DATA_SAMPLER_H
#define FEWCAST_DATA_SAMPLER_H

#include "data/episode.h"
#include "data/sampling.h"

const char *fewcast_sampler_name(fewcast_sampler_kind kind);
fewcast_status fewcast_sampler_parse(const char *name, fewcast_sampler_kind *kind,
                                     fewcast_error *err);

/* Checks the sampling against the pool, each episode of a catalogue too. */
fewcast_status fewcast_sampler_init(fewcast_sampler *sampler, const fewcast_pool *pool,
                                    const fewcast_sampling *sampling, fewcast_warnings *warnings,
                                    fewcast_error *err);
void fewcast_sampler_clear(fewcast_sampler *sampler);
/* How many episodes there are at `ways`: UINT64_MAX without limit. Fails when there is none. */
fewcast_status fewcast_sampler_capacity(const fewcast_sampler *sampler, size_t ways,
                                        uint64_t *episodes, fewcast_error *err);
/* The episode's arrays are taken from `arena`. `ways` is ignored where the sampler sets it. */
fewcast_status fewcast_sampler_draw(const fewcast_sampler *sampler, size_t ways, uint64_t number,
                                    fewcast_arena *arena, fewcast_episode *out, fewcast_error *err);

#endif
