#include "sweep/tile.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "estimate/ncm.h"

enum { MOST_DOUBTS = 4096 };

bool fewcast_scorer_init(fewcast_scorer *scorer, const fewcast_truth_request *request,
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
        .sums = fewcast_arena_take(arena, ways * width, sizeof(float)),
        .margins = fewcast_arena_take(arena, width, sizeof(float)),
        .zeros = fewcast_arena_take_zeroed(arena, width, sizeof(float)),
        .additions = fewcast_arena_take(arena, ways, sizeof(float *)),
        .upcoming = fewcast_arena_take(arena, ways, sizeof(float *)),
        .doubts = fewcast_arena_take(arena, MOST_DOUBTS, sizeof(fewcast_doubt)),
    };
    for (size_t c = 0; c < ways; c++)
        scorer->support_norm =
            fmaxf(scorer->support_norm, request->class_norms[request->episode->classes[c]]);
    return scorer->weights && scorer->levels && scorer->sums && scorer->margins && scorer->zeros &&
           scorer->additions && scorer->upcoming && scorer->doubts;
}

static fewcast_status settle_step(fewcast_scorer *scorer, fewcast_ncm *ncm, size_t step,
                                  fewcast_error *err) {
    const fewcast_truth_request *request = scorer->request;
    uint32_t *rows = fewcast_arena_take(scorer->arena, 2 * scorer->doubt_count, sizeof *rows);
    if (!rows) return fewcast_out_of_memory(err);
    uint32_t *decisions = rows + scorer->doubt_count;
    size_t count = 0;
    for (size_t i = 0; i < scorer->doubt_count; i++)
        if (scorer->doubts[i].step == step) rows[count++] = scorer->doubts[i].row;
    if (count == 0) return FEWCAST_OK;

    fewcast_ncm_advance(ncm, request->pool, request->episode, request->first_step + step);
    fewcast_status status =
        fewcast_ncm_classify(ncm, request->pool, rows, count, decisions, scorer->arena, err);
    for (size_t i = 0; i < scorer->doubt_count && status == FEWCAST_OK; i++) {
        const fewcast_doubt *doubt = &scorer->doubts[i];
        if (doubt->step == step)
            scorer->right[step * ncm->ways + doubt->own] += *decisions++ == doubt->own;
    }
    return status;
}

fewcast_status fewcast_scorer_settle(fewcast_scorer *scorer, fewcast_error *err) {
    if (scorer->doubt_count == 0) return FEWCAST_OK;
    const fewcast_truth_request *request = scorer->request;
    fewcast_arena_mark start = fewcast_arena_here(scorer->arena);
    fewcast_ncm ncm;
    fewcast_status status =
        fewcast_ncm_init(request->pool, request->episode, scorer->arena, &ncm, err);
    for (size_t step = 0; step < request->steps && status == FEWCAST_OK; step++) {
        fewcast_arena_mark mark = fewcast_arena_here(scorer->arena);
        status = settle_step(scorer, &ncm, step, err);
        fewcast_arena_rewind(scorer->arena, mark);
    }
    fewcast_arena_rewind(scorer->arena, start);
    scorer->doubt_count = 0;
    return status;
}

static fewcast_status note_doubts(fewcast_scorer *scorer, const fewcast_tile *tile, size_t step,
                                  float tolerance, fewcast_error *err) {
    if (scorer->doubt_count + tile->count > MOST_DOUBTS) {
        fewcast_status status = fewcast_scorer_settle(scorer, err);
        if (status != FEWCAST_OK) return status;
    }
    for (uint32_t i = 0; i < tile->count; i++)
        if (fabsf(scorer->margins[i]) <= tolerance)
            scorer->doubts[scorer->doubt_count++] =
                (fewcast_doubt){(uint32_t)step, (uint32_t)tile->own,
                                tile->rows ? tile->rows[i] : tile->first_row + i};
    return FEWCAST_OK;
}

/* A column that is not a query starts with its own score at minus infinity, so it is never right
 * or in doubt, and the kernel needs no mask. */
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
static void line_up_terms(const fewcast_scorer *scorer, const fewcast_terms *terms, size_t step,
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
    /* Several times the rounding of a margin, over the norms that go into it. Without a Gram
     * matrix the terms are differences, up to twice as long. */
    const fewcast_truth_request *request = scorer->request;
    const float rounding = request->gram ? 1e-6F : 2e-6F;
    size_t ways = request->episode->ways;
    float query_norm = request->class_norms[request->episode->classes[tile->own]];
    fewcast_scoring scoring = {
        .ways = ways,
        .own = tile->own,
        .count = fewcast_round_up(tile->count, FEWCAST_LANES),
        .sums = scorer->sums,
        .additions = scorer->additions,
        .upcoming = scorer->upcoming,
        .tolerance = rounding * scorer->support_norm * (query_norm + scorer->support_norm / 2),
    };
    start_sums(scorer, tile, scoring.count);
    fewcast_status status = FEWCAST_OK;
    for (size_t step = 0; step < request->steps && status == FEWCAST_OK; step++) {
        line_up_terms(scorer, terms, step, scoring.count);
        scoring.weights = scorer->weights + step * ways;
        scoring.levels = scorer->levels + step * ways;
        fewcast_verdicts verdicts = scorer->kernels->score(&scoring, scorer->margins);
        scorer->right[step * ways + tile->own] += verdicts.right;
        if (verdicts.unsure > 0) status = note_doubts(scorer, tile, step, scoring.tolerance, err);
    }
    return status;
}
