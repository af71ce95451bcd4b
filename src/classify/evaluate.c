#include "classify/evaluate.h"

#include <math.h>
#include <string.h>

#include "kernels/linalg.h"

static fewcast_status count_by_labels(const fewcast_classifier *classifier,
                                      const fewcast_count_request *request, double *correct,
                                      fewcast_arena *arena, fewcast_error *err) {
    const fewcast_episode *episode = request->episode;
    const fewcast_support_set set = fewcast_support_set_of(request->pool, episode);
    const uint32_t *start = episode->query_start;
    uint32_t *labels = fewcast_arena_take(arena, start[set.ways], sizeof *labels);
    if (!labels) return fewcast_out_of_memory(err);
    if (request->gram && request->support_gram) fewcast_multiply_shots(&set, request->support_gram);
    for (size_t step = 0; step < request->steps; step++) {
        if (request->poll && request->poll(request->poll_context))
            return fewcast_fail(err, FEWCAST_STOPPED, "stopped");
        /* A transductive classifier must see every query, whichever are counted. */
        fewcast_status status =
            classifier->label(&set, request->first_step + step, &set.vectors, episode->queries,
                              start[set.ways], labels, arena, err);
        if (status != FEWCAST_OK) return status;
        for (size_t c = request->first_class; c < request->end_class; c++)
            for (size_t query = start[c]; query < start[c + 1]; query++)
                correct[step * set.ways + c] += labels[query] == c;
    }
    return FEWCAST_OK;
}

fewcast_status fewcast_count_correct(const fewcast_classifier *classifier,
                                     const fewcast_count_request *request, double *correct,
                                     fewcast_arena *arena, fewcast_error *err) {
    fewcast_arena_mark mark = fewcast_arena_here(arena);
    fewcast_status status = classifier->count_correct
                                ? classifier->count_correct(request, correct, arena, err)
                                : count_by_labels(classifier, request, correct, arena, err);
    fewcast_arena_rewind(arena, mark);
    return status;
}

/* Holds out shot `fold` mod k_c of the classes from `first` to `end` - 1, and adds those that are
 * labelled correctly to `correct`. */
static fewcast_status score_fold(const fewcast_classifier *classifier,
                                 const fewcast_support *support, size_t fold, size_t first,
                                 size_t end, double *correct, fewcast_arena *arena,
                                 fewcast_error *err) {
    size_t ways = support->ways;
    uint32_t *rows = fewcast_arena_take(arena, support->rows + 3 * ways, sizeof *rows);
    if (!rows) return fewcast_out_of_memory(err);
    uint32_t *shots = rows + support->rows;
    uint32_t *held = shots + ways;
    uint32_t *labels = held + ways;
    memcpy(rows, support->pool_rows, support->rows * sizeof *rows);
    memcpy(shots, support->shots, ways * sizeof *shots);
    size_t count = 0;
    for (size_t c = first; c < end; c++) {
        if (shots[c] == 1) continue;
        uint32_t *shot = rows + support->first[c] + fold % shots[c];
        held[count++] = *shot;
        *shot = rows[support->first[c] + --shots[c]];
    }
    const fewcast_support_set rest = {support->set->vectors, ways, 1, shots, rows, support->first};
    fewcast_status status =
        classifier->label(&rest, 0, &rest.vectors, held, count, labels, arena, err);
    for (size_t c = first; c < end && status == FEWCAST_OK; c++)
        if (support->shots[c] > 1) correct[c] += *labels++ == c;
    return status;
}

static fewcast_status hold_out_by_labels(const fewcast_classifier *classifier,
                                         const fewcast_support *support, fewcast_folds kind,
                                         double *shares, fewcast_arena *arena, fewcast_error *err) {
    size_t together = kind == FEWCAST_FOLDS_BALANCED ? support->ways : 1;
    fewcast_arena_mark mark = fewcast_arena_here(arena);
    for (size_t first = 0; first < support->ways; first += together) {
        size_t folds = kind == FEWCAST_FOLDS_BALANCED ? support->most_shots : support->shots[first];
        for (size_t fold = 0; fold < folds && folds > 1; fold++) {
            fewcast_status status =
                score_fold(classifier, support, fold, first, first + together, shares, arena, err);
            fewcast_arena_rewind(arena, mark);
            if (status != FEWCAST_OK) return status;
        }
        for (size_t c = first; c < first + together; c++)
            shares[c] /= (double)folds;
    }
    return FEWCAST_OK;
}

fewcast_status fewcast_hold_out(const fewcast_classifier *classifier,
                                const fewcast_support *support, fewcast_folds folds, double *shares,
                                fewcast_arena *arena, fewcast_error *err) {
    memset(shares, 0, support->ways * sizeof *shares);
    fewcast_arena_mark mark = fewcast_arena_here(arena);
    fewcast_status status = FEWCAST_OK;
    if (support->most_shots > 1)
        status = classifier->hold_out
                     ? classifier->hold_out(support, folds, shares, arena, err)
                     : hold_out_by_labels(classifier, support, folds, shares, arena, err);
    fewcast_arena_rewind(arena, mark);
    for (size_t c = 0; c < support->ways; c++)
        if (support->shots[c] == 1) shares[c] = NAN;
    return status;
}
