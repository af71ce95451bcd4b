/* A shot is suspect when, held out, it falls to another class, and its margin is far likelier for
 * one of that class's points than for one of its own class's. */
#include "estimate/fewcast/forecast.h"

#include <stdlib.h>

#include "estimate/fewcast/margins.h"

/* Real margins have heavy tails, so they are taken as Student's t with this many degrees. */
static const double TAIL_FREEDOM = 6;
static const double LEAST_ODDS = 30;
/* Degrees of freedom that the whole task's variance counts for beside the pair's. */
static const double TASK_WEIGHT = 4;

/* The log odds that shot `i` belongs to `rival`, and in `*score` its distance from its own class.
 */
static double log_odds(const fewcast_margins *margins, size_t c, size_t i, size_t rival,
                       double *score) {
    const fewcast_support *support = margins->support;
    size_t ways = support->ways;
    double margin = fewcast_held_out_margin(margins, i, rival);
    /* The shot is taken out of its class's mean and scatter, which it would drag along. */
    double shots = support->shots[c], mean = fewcast_mean_margin(support, c, rival);
    double deviation = (mean - margin) * shots / (shots - 1);
    double scatter =
        fewcast_at_least(margins->scatter[c * ways + rival] - deviation * (mean - margin), 0);
    double typical = margins->spread * fewcast_axis_length(support, c, rival);
    double variance = (scatter + margins->scatter[rival * ways + c] + TASK_WEIGHT * typical) /
                      (shots - 2 + support->shots[rival] - 1 + TASK_WEIGHT);
    double beyond_rival = fewcast_at_least(margin + fewcast_mean_margin(support, rival, c), 0);
    *score = deviation / sqrt(variance);
    return (TAIL_FREEDOM + 1) / 2 *
           log((TAIL_FREEDOM + *score * *score) /
               (TAIL_FREEDOM + beyond_rival * beyond_rival / variance));
}

static bool is_suspect(const fewcast_margins *margins, size_t c, size_t i, fewcast_suspect *out) {
    const fewcast_support *support = margins->support;
    size_t winner = fewcast_held_out_winner(margins, c, i);
    *out = (fewcast_suspect){support->pool_rows[i], (uint32_t)c, (uint32_t)winner, 0};
    return winner != c && log_odds(margins, c, i, winner, &out->score) > log(LEAST_ODDS) &&
           out->score > 0;
}

static int strongest_first(const void *left, const void *right) {
    const fewcast_suspect *a = left, *b = right;
    if (a->score != b->score) return a->score > b->score ? -1 : 1;
    return (a->pool_row > b->pool_row) - (a->pool_row < b->pool_row);
}

fewcast_status fewcast_find_suspects(fewcast_task *task, fewcast_suspect **suspects, size_t *count,
                                     fewcast_error *err) {
    const fewcast_support *support = NULL;
    *suspects = NULL;
    *count = 0;
    fewcast_status status = fewcast_task_support(task, &support, err);
    if (status != FEWCAST_OK || support->most_shots < 3) return status;
    fewcast_margins margins;
    status = fewcast_margins_measure(support, task->arena, &margins, err);
    if (status != FEWCAST_OK) return status;
    fewcast_suspect *found = fewcast_arena_take(task->arena, support->rows, sizeof *found);
    if (!found) return fewcast_out_of_memory(err);
    for (size_t c = 0; c < support->ways; c++)
        for (size_t i = support->first[c]; support->shots[c] >= 3 && i < support->first[c + 1]; i++)
            *count += is_suspect(&margins, c, i, &found[*count]);
    qsort(found, *count, sizeof *found, strongest_first);
    *suspects = found;
    return FEWCAST_OK;
}
