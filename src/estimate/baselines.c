#include "estimate/baselines.h"

#include <math.h>

/* Leaving out x moves a mean to (k m - x) / (k - 1); a one-shot class stays as it is. */
typedef struct {
    double of_mean, of_shot;
} reweighting;

static reweighting without_a_shot(uint32_t shots) {
    if (shots == 1) return (reweighting){1, 0};
    return (reweighting){shots / (shots - 1.0), 1 / (shots - 1.0)};
}

/* Counts verdicts. A class leads by its least margins over the earlier and the later classes. */
typedef struct {
    double rounding;
    bool close; /* some verdict hung on the rounding */
} judge;

static bool wins(judge *verdicts, double over_earlier, double over_later) {
    double least = over_earlier < over_later ? over_earlier : over_later;
    verdicts->close |= fabs(least) <= verdicts->rounding;
    return (over_earlier > verdicts->rounding) & (over_later >= -verdicts->rounding);
}

/* Whether `own` has the highest of the scores, ties going to the first. */
static bool has_best_score(judge *verdicts, const double *scores, size_t ways, size_t own) {
    double earlier = -INFINITY;
    double later = -INFINITY;
    for (size_t c = 0; c < own; c++)
        earlier = scores[c] > earlier ? scores[c] : earlier;
    for (size_t c = own + 1; c < ways; c++)
        later = scores[c] > later ? scores[c] : later;
    return wins(verdicts, scores[own] - earlier, scores[own] - later);
}

/* Adds each class's right answers to `shares` and divides by their number. */
typedef fewcast_status count_fn(const fewcast_support *support, judge *verdicts, double *shares,
                                fewcast_arena *arena, fewcast_error *err);

static fewcast_status count_balanced(const fewcast_support *support, judge *verdicts,
                                     double *shares, fewcast_arena *arena, fewcast_error *err) {
    size_t ways = support->ways;
    size_t rows = support->rows;
    uint32_t *held = fewcast_arena_take(arena, ways, sizeof *held);
    reweighting *weights = fewcast_arena_take(arena, ways, sizeof *weights);
    double *crossed = fewcast_arena_take(arena, ways * (ways + 2), sizeof *crossed);
    if (!held || !weights || !crossed) return fewcast_out_of_memory(err);
    double *levels = crossed + ways * ways;
    double *scores = levels + ways;
    for (size_t c = 0; c < ways; c++) {
        held[c] = support->first[c];
        weights[c] = without_a_shot(support->shots[c]);
    }
    for (size_t fold = 0; fold < support->most_shots; fold++) {
        fewcast_status status =
            fewcast_support_shot_products(support, held, ways, held, ways, crossed, arena, err);
        if (status != FEWCAST_OK) return status;
        for (size_t c = 0; c < ways; c++) {
            reweighting w = weights[c];
            levels[c] = w.of_mean * w.of_mean * support->mean_products[c * ways + c] / 2 -
                        w.of_mean * w.of_shot * support->products[c * rows + held[c]] +
                        w.of_shot * w.of_shot * support->norms[held[c]] / 2;
        }
        for (size_t own = 0; own < ways; own++) {
            for (size_t c = 0; c < ways; c++)
                scores[c] = weights[c].of_mean * support->products[c * rows + held[own]] -
                            weights[c].of_shot * crossed[own * ways + c] - levels[c];
            shares[own] += has_best_score(verdicts, scores, ways, own);
        }
        for (size_t c = 0; c < ways; c++)
            if (++held[c] == support->first[c + 1]) held[c] = support->first[c];
    }
    for (size_t c = 0; c < ways; c++)
        shares[c] /= support->most_shots;
    return FEWCAST_OK;
}

static fewcast_status count_singly(const fewcast_support *support, judge *verdicts, double *shares,
                                   fewcast_arena *arena, fewcast_error *err) {
    size_t ways = support->ways;
    double *scores = fewcast_arena_take(arena, ways, sizeof *scores);
    if (!scores) return fewcast_out_of_memory(err);
    for (size_t own = 0; own < ways; own++) {
        /* Without its shot, a mean lies k / (k - 1) times as far from it. */
        double stretch = without_a_shot(support->shots[own]).of_mean;
        for (size_t shot = support->first[own]; shot < support->first[own + 1]; shot++) {
            for (size_t c = 0; c < ways; c++)
                scores[c] = -fewcast_support_distance(support, shot, c) / 2;
            scores[own] *= stretch * stretch;
            shares[own] += has_best_score(verdicts, scores, ways, own);
        }
        shares[own] /= support->shots[own];
    }
    return FEWCAST_OK;
}

/* A close verdict in single precision is taken again in double, so the counts are exact. */
static fewcast_status count_exactly(count_fn *count, fewcast_task *task, const double **out,
                                    fewcast_error *err) {
    const fewcast_support *support = NULL;
    fewcast_status status = fewcast_task_support(task, &support, err);
    if (status != FEWCAST_OK) return status;
    size_t ways = support->ways;
    double *shares = fewcast_arena_take_zeroed(task->arena, 2 * ways, sizeof *shares);
    if (!shares) return fewcast_out_of_memory(err);

    fewcast_arena_mark mark = fewcast_arena_here(task->arena);
    judge verdicts = {support->rounding, false};
    if (support->most_shots > 1) status = count(support, &verdicts, shares, task->arena, err);
    if (status == FEWCAST_OK && verdicts.close && support->gram) {
        fewcast_support precise;
        shares += ways;
        status = fewcast_support_from_rows(task->pool, task->episode, task->step, task->arena,
                                           &precise, err);
        verdicts.rounding = precise.rounding;
        if (status == FEWCAST_OK) status = count(&precise, &verdicts, shares, task->arena, err);
    }
    fewcast_arena_rewind(task->arena, mark);
    for (size_t c = 0; c < ways; c++)
        if (support->shots[c] == 1) shares[c] = NAN;
    if (status == FEWCAST_OK) *out = shares;
    return status;
}

static double mean_of_scored(const double *shares, size_t ways) {
    double sum = 0;
    double scored = 0;
    for (size_t c = 0; c < ways; c++) {
        if (isnan(shares[c])) continue;
        sum += shares[c];
        scored++;
    }
    return scored > 0 ? sum / scored : NAN;
}

fewcast_status fewcast_loo_by_class(fewcast_task *task, const double **out, fewcast_error *err) {
    fewcast_status status = FEWCAST_OK;
    if (!task->loo_by_class) status = count_exactly(count_balanced, task, &task->loo_by_class, err);
    *out = task->loo_by_class;
    return status;
}

fewcast_status fewcast_estimate_loo(const fewcast_estimator *estimator, fewcast_task *task,
                                    fewcast_estimate *out, fewcast_error *err) {
    (void)estimator;
    const double *shares = NULL;
    fewcast_status status = fewcast_loo_by_class(task, &shares, err);
    if (status == FEWCAST_OK) out->accuracy = mean_of_scored(shares, task->episode->ways);
    return status;
}

fewcast_status fewcast_estimate_loo_single(const fewcast_estimator *estimator, fewcast_task *task,
                                           fewcast_estimate *out, fewcast_error *err) {
    (void)estimator;
    const double *shares = NULL;
    fewcast_status status = count_exactly(count_singly, task, &shares, err);
    if (status == FEWCAST_OK) out->accuracy = mean_of_scored(shares, task->episode->ways);
    return status;
}
