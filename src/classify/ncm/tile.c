#include "classify/ncm/tile.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/numbers.h"
#include "classify/ncm/exact.h"

enum { MOST_NEAR_TIES = 4096 };

bool fewcast_scorer_init(fewcast_scorer *scorer, const fewcast_count_request *request,
                         double *right, fewcast_arena *arena) {
    /* A tile's sums should stay in the first-level cache, and products made for it in the
     * second. */
    enum { CACHED_SUMS = 6144, NARROWEST = 256, WIDEST = 1024 };
    size_t ways = request->episode->ways;
    size_t width = fewcast_min(fewcast_max(CACHED_SUMS / ways, NARROWEST), WIDEST);
    width = request->gram ? fewcast_round_up(width, FEWCAST_LANES) : NARROWEST;
    *scorer = (fewcast_scorer){
        .request = request,
        .kernels = fewcast_kernels_in_use(),
        .arena = arena,
        .right = right,
        .width = width,
        .weights = fewcast_arena_take(arena, request->steps * ways, sizeof(float)),
        .levels = fewcast_arena_take(arena, request->steps * ways, sizeof(float)),
        .bounds = fewcast_arena_take_zeroed(arena, request->steps, sizeof(fewcast_error_bound)),
        .sums = fewcast_arena_take(arena, ways * width, sizeof(float)),
        .margins = fewcast_arena_take(arena, width, sizeof(float)),
        .zeros = fewcast_arena_take_zeroed(arena, width, sizeof(float)),
        .additions = fewcast_arena_take(arena, ways, sizeof(float *)),
        .upcoming = fewcast_arena_take(arena, ways, sizeof(float *)),
        .ties = fewcast_arena_take(arena, MOST_NEAR_TIES, sizeof(fewcast_near_tie)),
    };
    return scorer->weights && scorer->levels && scorer->bounds && scorer->sums && scorer->margins &&
           scorer->zeros && scorer->additions && scorer->upcoming && scorer->ties;
}

/* A margin is the difference of two scores. Each errs in its products, in their running sum, and in
 * a few last operations; and a term below FLT_MIN may be lost whole. */
void fewcast_scorer_set_class(fewcast_scorer *scorer, size_t step, size_t c,
                              const fewcast_class_sum *sum) {
    size_t dimensions = scorer->request->pool->dimensions;
    double weight = 1 / (double)sum->shots;
    size_t place = step * scorer->request->episode->ways + c;
    scorer->weights[place] = (float)weight;
    scorer->levels[place] = (float)(sum->squared * weight * weight / 2);

    double rounding =
        2 * (fewcast_product_rounding(dimensions) + FEWCAST_ROUNDING * (double)(sum->terms + 6));
    float slope = (float)(rounding * sum->term_lengths * weight);
    float floor =
        (float)(rounding * sum->squared_bound * weight * weight / 2 + FLT_MIN * (double)dimensions);
    fewcast_error_bound *bound = &scorer->bounds[step];
    bound->slope = slope > bound->slope ? slope : bound->slope;
    bound->floor = floor > bound->floor ? floor : bound->floor;
}

static int by_step(const void *a, const void *b) {
    return fewcast_compare_u32(&((const fewcast_near_tie *)a)->step,
                               &((const fewcast_near_tie *)b)->step);
}

fewcast_status fewcast_scorer_flush(fewcast_scorer *scorer, fewcast_error *err) {
    if (scorer->tie_count == 0) return FEWCAST_OK;
    const fewcast_count_request *request = scorer->request;
    fewcast_arena_mark mark = fewcast_arena_here(scorer->arena);
    const fewcast_support_set set = fewcast_support_set_of(request->pool, request->episode);
    fewcast_exact_ncm exact;
    if (!fewcast_exact_ncm_init(&exact, &set, scorer->arena)) return fewcast_out_of_memory(err);
    qsort(scorer->ties, scorer->tie_count, sizeof *scorer->ties, by_step);
    for (size_t i = 0; i < scorer->tie_count; i++) {
        const fewcast_near_tie *tie = &scorer->ties[i];
        fewcast_exact_ncm_advance(&exact, request->first_step + tie->step);
        scorer->right[tie->step * request->episode->ways + tie->own] +=
            fewcast_exact_ncm_classify(&exact, tie->row) == tie->own;
    }
    fewcast_arena_rewind(scorer->arena, mark);
    scorer->tie_count = 0;
    return FEWCAST_OK;
}

static uint32_t row_of_column(const fewcast_tile *tile, size_t column) {
    return tile->rows ? tile->rows[column] : tile->first_row + (uint32_t)column;
}

/* `tolerance` was that of the tile's longest row, so a query's own may yet decide it. */
static fewcast_status note_near_ties(fewcast_scorer *scorer, const fewcast_tile *tile, size_t step,
                                     float tolerance, uint32_t unsure, fewcast_error *err) {
    if (scorer->tie_count + unsure > MOST_NEAR_TIES) {
        fewcast_status status = fewcast_scorer_flush(scorer, err);
        if (status != FEWCAST_OK) return status;
    }
    fewcast_error_bound bound = scorer->bounds[step];
    for (size_t i = 0; i < tile->count && unsure > 0; i++) {
        float margin = scorer->margins[i];
        if (!(fabsf(margin) <= tolerance)) continue;
        unsure--;
        uint32_t row = row_of_column(tile, i);
        if (fabsf(margin) > bound.slope * scorer->request->lengths[row] + bound.floor)
            scorer->right[step * scorer->request->episode->ways + tile->own] += margin > 0;
        else
            scorer->ties[scorer->tie_count++] =
                (fewcast_near_tie){(uint32_t)step, (uint32_t)tile->own, row};
    }
    return FEWCAST_OK;
}

/* A column that is not a query starts with its own score at minus infinity, so it is never correct
 * or a near tie, and the kernel needs no mask. */
static void start_sums(const fewcast_scorer *scorer, const fewcast_tile *tile, size_t padded) {
    const fewcast_episode *episode = scorer->request->episode;
    memset(scorer->sums, 0, episode->ways * padded * sizeof(float));
    float *own = scorer->sums + tile->own * padded;
    for (size_t i = tile->rows ? tile->count : 0; i < padded; i++)
        own[i] = -INFINITY;
    if (tile->rows) return;
    for (size_t q = episode->query_start[tile->own]; q < episode->query_start[tile->own + 1]; q++) {
        uint32_t column = episode->queries[q] - tile->first_row;
        if (column < tile->count) own[column] = 0;
    }
}

static const float *term_row(const fewcast_terms *terms, size_t c, size_t term) {
    return terms->bases[c] + terms->index[terms->start[c] + term] * terms->stride;
}

/* Adds all but the last of the step's new terms, which the kernel adds as it scores. */
static void add_terms(const fewcast_scorer *scorer, const fewcast_terms *terms, size_t step,
                      size_t padded) {
    size_t ways = scorer->request->episode->ways;
    const uint32_t *last_counts = terms->counts + (scorer->request->steps - 1) * ways;
    for (size_t c = 0; c < ways; c++) {
        size_t summed = step > 0 ? terms->counts[(step - 1) * ways + c] : 0;
        size_t count = terms->counts[step * ways + c];
        for (; summed + 1 < count; summed++)
            scorer->kernels->add_row(term_row(terms, c, summed), padded, scorer->sums + c * padded);
        scorer->additions[c] = summed < count ? term_row(terms, c, summed) : scorer->zeros;
        scorer->upcoming[c] = count < last_counts[c] ? term_row(terms, c, count) : scorer->zeros;
    }
}

fewcast_status fewcast_score_tile(fewcast_scorer *scorer, const fewcast_terms *terms,
                                  const fewcast_tile *tile, fewcast_error *err) {
    const fewcast_count_request *request = scorer->request;
    size_t ways = request->episode->ways;
    float longest = 0;
    for (size_t i = 0; i < tile->count; i++) {
        float length = request->lengths[row_of_column(tile, i)];
        longest = length > longest ? length : longest;
    }
    fewcast_scoring scoring = {
        .ways = ways,
        .own = tile->own,
        .count = fewcast_round_up(tile->count, FEWCAST_LANES),
        .sums = scorer->sums,
        .additions = scorer->additions,
        .upcoming = scorer->upcoming,
    };
    start_sums(scorer, tile, scoring.count);
    fewcast_status status = FEWCAST_OK;
    for (size_t step = 0; step < request->steps && status == FEWCAST_OK; step++) {
        add_terms(scorer, terms, step, scoring.count);
        scoring.weights = scorer->weights + step * ways;
        scoring.levels = scorer->levels + step * ways;
        scoring.tolerance = scorer->bounds[step].slope * longest + scorer->bounds[step].floor;
        fewcast_margin_counts counts = scorer->kernels->score(&scoring, scorer->margins);
        scorer->right[step * ways + tile->own] += counts.right;
        if (counts.unsure > 0)
            status = note_near_ties(scorer, tile, step, scoring.tolerance, counts.unsure, err);
    }
    return status;
}
