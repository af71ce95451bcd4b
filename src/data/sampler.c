#include "data/sampler.h"

#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "base/memory.h"
#include "data/sampler_kinds.h"

static const char *const SAMPLER_NAMES[] = {"uniform", "uneven", "meta-dataset", "disjoint",
                                            "catalogue"};

const char *fewcast_sampler_name(fewcast_sampler_kind kind) {
    return SAMPLER_NAMES[kind];
}

fewcast_status fewcast_sampler_parse(const char *name, fewcast_sampler_kind *kind,
                                     fewcast_error *err) {
    for (int i = 0; i < FEWCAST_SAMPLER_CATALOGUE; i++) {
        if (strcasecmp(name, SAMPLER_NAMES[i]) != 0) continue;
        *kind = (fewcast_sampler_kind)i;
        return FEWCAST_OK;
    }
    return fewcast_fail(err, FEWCAST_BAD_INPUT,
                        "unknown sampler '%s': choose uniform, uneven, meta-dataset or disjoint",
                        name);
}

static size_t shots_needed(const fewcast_sampling *sampling) {
    return sampling->kind == FEWCAST_SAMPLER_META_DATASET ? 1 : sampling->reserve;
}

static size_t queries_needed(const fewcast_sampling *sampling) {
    if (sampling->kind == FEWCAST_SAMPLER_META_DATASET) return 1;
    if (sampling->kind == FEWCAST_SAMPLER_DISJOINT) return sampling->queries;
    size_t queries = fewcast_max(sampling->min_queries, 1);
    /* Asking for few queries a class is no reason to leave out a class that has that many. */
    return sampling->queries > 0 ? fewcast_min(queries, sampling->queries) : queries;
}

static bool takes_part(const fewcast_sampler *sampler, size_t c) {
    const fewcast_sampling *sampling = &sampler->sampling;
    return fewcast_class_portions(sampler->pool, c, shots_needed(sampling),
                                  queries_needed(sampling)) > 0;
}

static size_t largest_class(const fewcast_pool *pool) {
    size_t largest = 0;
    for (size_t c = 0; c < pool->classes; c++)
        largest = fewcast_max(largest, fewcast_pool_shot_rows(pool, c));
    return largest;
}

static void warn_of_small_classes(const fewcast_sampler *sampler, fewcast_warnings *warnings) {
    enum { LONGEST_LIST = 700 };
    const fewcast_pool *pool = sampler->pool;
    size_t shots = shots_needed(&sampler->sampling);
    size_t queries = queries_needed(&sampler->sampling);
    char needed[80];
    if (pool->query_counts)
        (void)snprintf(needed, sizeof needed, "%zu rows, or %zu in the query bank", shots, queries);
    else
        (void)snprintf(needed, sizeof needed, "%zu rows", shots + queries);
    size_t left_out = pool->classes - sampler->eligible.count;
    size_t named = 0;
    fewcast_text names = {0};
    for (size_t c = 0; c < pool->classes && names.length < LONGEST_LIST; c++)
        if (!takes_part(sampler, c))
            fewcast_text_printf(&names, "%s'%s'", named++ ? ", " : "", pool->class_names[c]);
    if (named < left_out) fewcast_text_printf(&names, " and %zu more", left_out - named);
    if (left_out > 0 && !names.failed)
        fewcast_warn(warnings,
                     "%zu of %zu classes %s left out for having fewer than %s, which changes "
                     "the experiment: %s",
                     left_out, pool->classes, left_out == 1 ? "is" : "are", needed, names.data);
    fewcast_text_free(&names);
}

static void warn_of_few_queries(const fewcast_sampler *sampler, fewcast_warnings *warnings) {
    const fewcast_sampling *sampling = &sampler->sampling;
    if (sampling->kind == FEWCAST_SAMPLER_META_DATASET) return;
    size_t short_classes = 0;
    for (size_t i = 0; i < sampler->eligible.count; i++)
        short_classes += fewcast_class_queries(sampler->pool, sampler->eligible.values[i],
                                               sampling->reserve) < sampling->queries;
    if (short_classes > 0 && sampler->pool->query_counts)
        fewcast_warn(warnings,
                     "%zu of the classes have fewer than %u rows in the query bank, and are tested "
                     "on those they have",
                     short_classes, sampling->queries);
    else if (short_classes > 0)
        fewcast_warn(warnings,
                     "%zu of the classes have fewer than %u rows past the %u kept for shots, and "
                     "are tested on those they have",
                     short_classes, sampling->queries, sampling->reserve);
}

fewcast_status fewcast_sampler_init(fewcast_sampler *sampler, const fewcast_pool *pool,
                                    const fewcast_sampling *sampling, fewcast_warnings *warnings,
                                    fewcast_error *err) {
    *sampler = (fewcast_sampler){.pool = pool, .sampling = *sampling};
    if (sampling->kind == FEWCAST_SAMPLER_CATALOGUE)
        return fewcast_listed_init(sampler, warnings, err);

    fewcast_list *eligible = &sampler->eligible;
    eligible->values = fewcast_alloc(pool->classes, sizeof(uint32_t));
    if (!eligible->values) return fewcast_out_of_memory(err);
    for (size_t c = 0; c < pool->classes; c++)
        if (takes_part(sampler, c)) eligible->values[eligible->count++] = (uint32_t)c;
    if (sampling->kind == FEWCAST_SAMPLER_META_DATASET) {
        sampler->most_ways = (uint32_t)fewcast_min(eligible->count, FEWCAST_META_MOST_WAYS);
        sampler->fewest_ways = FEWCAST_META_FEWEST_WAYS;
        sampler->most_support = FEWCAST_META_SUPPORT;
        sampler->fewest_shots = 1;
        sampler->most_shots = (double)fewcast_min(largest_class(pool),
                                                  FEWCAST_META_SUPPORT / FEWCAST_META_FEWEST_WAYS);
    }
    if (eligible->count >= 2) warn_of_small_classes(sampler, warnings);
    warn_of_few_queries(sampler, warnings);
    return FEWCAST_OK;
}

void fewcast_sampler_clear(fewcast_sampler *sampler) {
    free(sampler->eligible.values);
    free(sampler->pool_rows);
    *sampler = (fewcast_sampler){0};
}

static fewcast_status refuse_ways(const fewcast_sampler *sampler, size_t ways, fewcast_error *err) {
    const fewcast_pool *pool = sampler->pool;
    const fewcast_sampling *sampling = &sampler->sampling;
    if (ways > pool->classes)
        return fewcast_fail(err, FEWCAST_BAD_INPUT,
                            "%zu ways need %zu classes, but it has only %zu", ways, ways,
                            pool->classes);
    size_t shots = shots_needed(sampling);
    size_t needed = shots + queries_needed(sampling);
    if (pool->query_counts)
        return fewcast_fail(
            err, FEWCAST_BAD_INPUT,
            "%zu ways need %zu classes with at least %zu rows for shots and %zu in "
            "the query bank (see --min-queries), but %zu of its %zu classes have both",
            ways, ways, shots, needed - shots, sampler->eligible.count, pool->classes);
    return fewcast_fail(err, FEWCAST_BAD_INPUT,
                        "%zu ways need %zu classes of at least %zu rows (%zu for shots and %zu for "
                        "queries), but %zu of its %zu classes have that many; the largest has %zu",
                        ways, ways, needed, shots, needed - shots, sampler->eligible.count,
                        pool->classes, largest_class(pool));
}

fewcast_status fewcast_sampler_capacity(const fewcast_sampler *sampler, size_t ways,
                                        uint64_t *episodes, fewcast_error *err) {
    fewcast_sampler_kind kind = sampler->sampling.kind;
    if (kind == FEWCAST_SAMPLER_CATALOGUE) {
        *episodes = sampler->sampling.catalogue->episodes;
        return FEWCAST_OK;
    }
    if (kind == FEWCAST_SAMPLER_META_DATASET) ways = FEWCAST_META_FEWEST_WAYS;
    if (ways > sampler->eligible.count) return refuse_ways(sampler, ways, err);
    *episodes = UINT64_MAX;
    if (kind == FEWCAST_SAMPLER_DISJOINT && !fewcast_count_disjoint(sampler, ways, episodes))
        return fewcast_out_of_memory(err);
    return FEWCAST_OK;
}

fewcast_status fewcast_sampler_draw(const fewcast_sampler *sampler, size_t ways, uint64_t number,
                                    fewcast_arena *arena, fewcast_episode *out,
                                    fewcast_error *err) {
    *out = (fewcast_episode){.number = number};
    fewcast_status status = FEWCAST_OK;
    bool drawn = true;
    switch (sampler->sampling.kind) {
    case FEWCAST_SAMPLER_CATALOGUE:
        status = fewcast_listed_episode(sampler, arena, out, err);
        break;
    case FEWCAST_SAMPLER_META_DATASET:
        drawn = fewcast_draw_meta_dataset(sampler, arena, out);
        break;
    case FEWCAST_SAMPLER_DISJOINT:
        drawn = fewcast_draw_disjoint(sampler, ways, arena, out);
        break;
    default:
        drawn = fewcast_draw_nested(sampler, ways, arena, out);
    }
    if (drawn && status == FEWCAST_OK && sampler->sampling.unlabelled > 0 &&
        sampler->most_listed_unlabelled == 0)
        drawn = fewcast_hide_queries(sampler, arena, out);
    fewcast_episode_seed_draws(out, sampler->sampling.seed);
    return drawn ? status : fewcast_out_of_memory(err);
}
