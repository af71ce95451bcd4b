/* The episodes of a catalogue, checked against a pool. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "data/sampler_kinds.h"

/* One line of the episode. */
typedef struct {
    uint32_t row;  /* of the pool */
    uint32_t slot; /* its class within the episode */
    bool is_query;
} line;

#define ABSENT UINT32_MAX

/* Where there is a file of queries, all rows but the shots are numbered in it. */
static fewcast_status locate_row(const fewcast_sampler *sampler, uint32_t entry, uint32_t *row,
                                 fewcast_error *err) {
    uint32_t file_row = entry & ~FEWCAST_ROLE_BITS;
    bool apart = sampler->pool->query_counts && (entry & FEWCAST_ROLE_BITS);
    size_t rows = apart ? sampler->query_file_rows : sampler->file_rows;
    if (file_row >= rows)
        return fewcast_fail(err, FEWCAST_BAD_INPUT,
                            "it lists row %u, but the %s's rows are 0 to %zu", file_row,
                            apart ? "query bank" : "bank", rows - 1);
    *row = sampler->pool_rows[(apart ? sampler->file_rows : 0) + file_row];
    if (*row != ABSENT) return FEWCAST_OK;
    return fewcast_fail(err, FEWCAST_BAD_INPUT, "it lists row %u%s", file_row,
                        apart ? " of the query bank, which is a dropped duplicate or of a class "
                                "that the bank lacks"
                              : ", which --classes or --drop-duplicates removed");
}

/* The unlabelled rows go to the episode, and may be any rows. The others become `*count` lines. */
static fewcast_status locate_lines(const fewcast_sampler *sampler, const uint32_t *entries,
                                   size_t *count, line *lines, fewcast_episode *episode,
                                   fewcast_error *err) {
    const uint32_t *end = entries + *count;
    for (*count = 0; entries < end; entries++) {
        uint32_t row = 0;
        fewcast_status status = locate_row(sampler, *entries, &row, err);
        if (status != FEWCAST_OK) return status;
        if (*entries & FEWCAST_UNLABELLED_BIT)
            episode->unlabelled[episode->unlabelled_count++] = row;
        else
            lines[(*count)++] = (line){row, (uint32_t)fewcast_pool_class_of(sampler->pool, row),
                                       *entries & FEWCAST_QUERY_BIT};
    }
    return FEWCAST_OK;
}

/* Sets the episode's classes from its support, and turns each line's class into its slot. */
static fewcast_status find_classes(const fewcast_pool *pool, line *lines, size_t count,
                                   fewcast_arena *arena, fewcast_episode *episode,
                                   fewcast_error *err) {
    uint32_t *slots = fewcast_arena_take_zeroed(arena, pool->classes, sizeof *slots);
    if (!slots) return fewcast_out_of_memory(err);
    size_t ways = 0;
    for (size_t i = 0; i < count; i++)
        if (!lines[i].is_query && slots[lines[i].slot]++ == 0) ways++;
    if (ways < 2)
        return fewcast_fail(err, FEWCAST_BAD_INPUT,
                            "its support rows have %zu class%s, and at least 2 are needed", ways,
                            ways == 1 ? "" : "es");
    if (!fewcast_episode_take_shape(episode, ways, 1, arena)) return fewcast_out_of_memory(err);
    for (uint32_t c = 0, slot = 0; c < pool->classes; c++) {
        if (slots[c] == 0) {
            slots[c] = ABSENT;
            continue;
        }
        episode->classes[slot] = c;
        episode->shots[slot] = episode->support_start[slot + 1] = slots[c];
        slots[c] = slot++;
    }
    for (size_t i = 0; i < count; i++) {
        if (slots[lines[i].slot] == ABSENT)
            return fewcast_fail(err, FEWCAST_BAD_INPUT,
                                "query row %u is of class '%s', which has no support row",
                                pool->source_rows[lines[i].row], pool->class_names[lines[i].slot]);
        lines[i].slot = slots[lines[i].slot];
    }
    return FEWCAST_OK;
}

static bool is_marked(const uint64_t *marks, size_t row) {
    return (marks[row / 64] >> (row % 64)) & 1U;
}

static void mark(uint64_t *marks, size_t row) {
    marks[row / 64] |= UINT64_C(1) << (row % 64);
}

/* Marks the pool's rows that are listed. A repeat would count twice, or test on a shot. */
static fewcast_status mark_rows(const fewcast_pool *pool, const line *lines, size_t count,
                                uint64_t *marks, fewcast_error *err) {
    for (size_t i = 0; i < count; i++) {
        uint32_t row = lines[i].row;
        if (is_marked(marks, row))
            return fewcast_fail(err, FEWCAST_BAD_INPUT,
                                "it lists row %u twice; a row is one shot or one query",
                                pool->source_rows[row]);
        mark(marks, row);
    }
    return FEWCAST_OK;
}

static fewcast_status deal_lines(const fewcast_pool *pool, const line *lines, size_t count,
                                 const uint64_t *marks, fewcast_arena *arena,
                                 fewcast_episode *episode, fewcast_error *err) {
    size_t ways = episode->ways;
    size_t listed_queries = 0;
    for (size_t i = 0; i < count; i++) {
        episode->query_start[lines[i].slot + 1] += lines[i].is_query;
        listed_queries += lines[i].is_query;
    }
    for (size_t c = 0; c < ways && listed_queries == 0; c++)
        episode->query_start[c + 1] =
            (uint32_t)fewcast_class_queries(pool, episode->classes[c], episode->shots[c]);
    uint32_t *next = fewcast_arena_take(arena, 2 * ways, sizeof *next);
    if (!next || !fewcast_episode_take_rows(episode, arena)) return fewcast_out_of_memory(err);
    uint32_t *next_query = next + ways;
    memcpy(next, episode->support_start, ways * sizeof *next);
    memcpy(next_query, episode->query_start, ways * sizeof *next);
    for (size_t i = 0; i < count; i++) {
        if (lines[i].is_query)
            episode->queries[next_query[lines[i].slot]++] = lines[i].row;
        else
            episode->support[next[lines[i].slot]++] = lines[i].row;
    }
    for (size_t c = 0; c < ways && listed_queries == 0; c++) {
        const uint32_t *start = pool->class_start + episode->classes[c];
        uint32_t first =
            pool->query_counts ? start[1] - pool->query_counts[episode->classes[c]] : start[0];
        for (uint32_t row = first; row < start[1]; row++)
            if (!is_marked(marks, row)) episode->queries[next_query[c]++] = row;
    }
    return FEWCAST_OK;
}

/* Reuses `marks`. */
static bool shows_only_queries(const fewcast_pool *pool, const fewcast_episode *episode,
                               uint64_t *marks) {
    memset(marks, 0, (pool->rows / 64 + 1) * sizeof *marks);
    for (size_t i = 0; i < episode->query_start[episode->ways]; i++)
        mark(marks, episode->queries[i]);
    for (size_t i = 0; i < episode->unlabelled_count; i++)
        if (!is_marked(marks, episode->unlabelled[i])) return false;
    return true;
}

fewcast_status fewcast_listed_episode(const fewcast_sampler *sampler, fewcast_arena *arena,
                                      fewcast_episode *episode, fewcast_error *err) {
    const fewcast_pool *pool = sampler->pool;
    const uint64_t *start = sampler->sampling.catalogue->start + episode->number;
    const uint32_t *entries = sampler->sampling.catalogue->entries + start[0];
    size_t count = start[1] - start[0];
    line *lines = fewcast_arena_take(arena, count, sizeof *lines);
    uint64_t *marks = fewcast_arena_take_zeroed(arena, pool->rows / 64 + 1, sizeof *marks);
    episode->unlabelled = fewcast_arena_take(arena, count, sizeof(uint32_t));
    if (!lines || !marks || !episode->unlabelled) return fewcast_out_of_memory(err);

    fewcast_status status = locate_lines(sampler, entries, &count, lines, episode, err);
    if (status == FEWCAST_OK) status = mark_rows(pool, lines, count, marks, err);
    if (status == FEWCAST_OK) status = find_classes(pool, lines, count, arena, episode, err);
    if (status == FEWCAST_OK) status = deal_lines(pool, lines, count, marks, arena, episode, err);
    if (status == FEWCAST_OK && episode->unlabelled_count > 0)
        episode->unlabelled_are_queries = shows_only_queries(pool, episode, marks);
    if (status == FEWCAST_BAD_INPUT)
        fewcast_error_prefix(err, "episode %llu of the catalogue (counting from 0)",
                             (unsigned long long)episode->number);
    return status;
}

static bool is_from_query_file(const fewcast_pool *pool, size_t row) {
    if (!pool->query_counts) return false;
    size_t c = fewcast_pool_class_of(pool, row);
    return row >= pool->class_start[c] + fewcast_pool_shot_rows(pool, c);
}

static bool map_file_rows(fewcast_sampler *sampler) {
    const fewcast_pool *pool = sampler->pool;
    for (size_t row = 0; row < pool->rows; row++) {
        size_t *rows =
            is_from_query_file(pool, row) ? &sampler->query_file_rows : &sampler->file_rows;
        *rows = fewcast_max(*rows, (size_t)pool->source_rows[row] + 1);
    }
    size_t count = sampler->file_rows + sampler->query_file_rows;
    sampler->pool_rows = fewcast_alloc(count, sizeof(uint32_t));
    if (!sampler->pool_rows) return false;
    memset(sampler->pool_rows, 0xFF, count * sizeof(uint32_t));
    for (uint32_t row = 0; row < pool->rows; row++) {
        size_t before = is_from_query_file(pool, row) ? sampler->file_rows : 0;
        sampler->pool_rows[before + pool->source_rows[row]] = row;
    }
    return true;
}

/* Returns whether every class has a query. */
static bool note_shape(fewcast_sampler *sampler, const fewcast_episode *episode) {
    if (episode->number == 0) {
        sampler->common_ways = sampler->fewest_ways = (uint32_t)episode->ways;
        sampler->fewest_shots = INFINITY;
        sampler->common_shots = episode->shots[0];
    }
    bool same = episode->ways == sampler->common_ways;
    bool tested = true;
    double inverses = 0;
    for (size_t c = 0; c < episode->ways; c++) {
        inverses += 1.0 / episode->shots[c];
        same = same && episode->shots[c] == sampler->common_shots;
        tested = tested && episode->query_start[c + 1] > episode->query_start[c];
    }
    if (!same) sampler->common_ways = sampler->common_shots = 0;
    sampler->fewest_shots = fmin(sampler->fewest_shots, (double)episode->ways / inverses);
    sampler->most_shots = fmax(sampler->most_shots, (double)episode->ways / inverses);
    sampler->fewest_ways = (uint32_t)fewcast_min(sampler->fewest_ways, episode->ways);
    sampler->most_ways = (uint32_t)fewcast_max(sampler->most_ways, episode->ways);
    sampler->most_support =
        (uint32_t)fewcast_max(sampler->most_support, episode->support_start[episode->ways]);
    sampler->most_listed_unlabelled =
        fewcast_max(sampler->most_listed_unlabelled, episode->unlabelled_count);
    return tested;
}

fewcast_status fewcast_listed_init(fewcast_sampler *sampler, fewcast_warnings *warnings,
                                   fewcast_error *err) {
    size_t episodes = sampler->sampling.catalogue->episodes;
    if (episodes == 0) return fewcast_fail(err, FEWCAST_BAD_INPUT, "the catalogue has no episodes");
    if (!map_file_rows(sampler)) return fewcast_out_of_memory(err);
    fewcast_arena arena = {0};
    fewcast_status status = FEWCAST_OK;
    size_t partly_tested = 0;
    for (size_t number = 0; number < episodes && status == FEWCAST_OK; number++) {
        fewcast_episode episode = {.number = number};
        status = fewcast_listed_episode(sampler, &arena, &episode, err);
        if (status == FEWCAST_OK) partly_tested += !note_shape(sampler, &episode);
        fewcast_arena_rewind(&arena, (fewcast_arena_mark){0});
    }
    fewcast_arena_free(&arena);
    if (sampler->most_listed_unlabelled > 0 && sampler->sampling.unlabelled > 0)
        fewcast_warn(warnings, "--unlabelled is ignored: the catalogue lists the unlabelled rows");
    if (partly_tested > 0)
        fewcast_warn(warnings,
                     "%zu of the catalogue's %zu episodes have a class without queries; their true "
                     "accuracy is the mean over the other classes",
                     partly_tested, episodes);
    return status;
}
