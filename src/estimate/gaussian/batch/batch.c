#include "estimate/gaussian/batch/batch.h"

#include "base/memory.h"
#include "classify/ncm/held_out.h"
#include "estimate/gaussian/batch/models.h"
#include "estimate/gaussian/gaussian.h"

static bool has_use_for_batches(const fewcast_estimators *estimators) {
    for (size_t e = 0; e < estimators->count; e++)
        if (estimators->items[e].is_gaussian || estimators->items[e].needs_balanced_folds)
            return true;
    return false;
}

/* Spare lanes repeat the last step. False where classes differ in their shots. */
static bool list_shots(const fewcast_batch *batch, const fewcast_support_set *set, uint32_t *out) {
    for (size_t l = 0; l < FEWCAST_BATCH_STEPS; l++) {
        size_t step = batch->first_step + fewcast_min(l, batch->steps - 1);
        const uint32_t *shots = set->shots + step * set->ways;
        for (size_t c = 1; c < set->ways; c++)
            if (shots[c] != shots[0]) return false;
        out[l] = shots[0];
    }
    return true;
}

static void share_folds(fewcast_batch *batch, const fewcast_nested_shots *nested,
                        const fewcast_shot_sums *sums, size_t dimensions, unsigned lanes) {
    for (unsigned l = 0; l < batch->steps; l++) {
        double rounding = fewcast_held_out_rounding(dimensions, nested->shots[l]);
        if (!(sums->closest[l] > rounding * sums->largest_norm[l])) continue;
        batch->counted |= lanes & 1U << l;
        for (size_t c = 0; c < nested->ways; c++)
            batch->loo_by_class[l][c] = sums->right[c][l] / nested->shots[l];
    }
}

static void solve(fewcast_batch *batch, const fewcast_estimators *estimators, fewcast_task task) {
    const fewcast_support_set *set = task.set;
    fewcast_nested_shots nested = {.ways = set->ways,
                                   .gram = task.nested->gram,
                                   .start = set->start,
                                   .sums = task.nested->sums};
    if (!list_shots(batch, set, nested.shots)) return;
    unsigned lanes = 0;
    for (unsigned l = 0; l < batch->steps; l++) {
        lanes |= (unsigned)(nested.shots[l] > 1) << l;
        task.step = batch->first_step + l;
        fewcast_gaussians_want(estimators, &task);
    }
    fewcast_nested_support_advance(task.nested, batch->first_step);
    fewcast_shot_sums sums;
    task.integrator->kernels->sum_shots(&nested, &sums);
    fewcast_batch_fit fit;
    fewcast_batch_fit_sums(&nested, &sums, lanes, &fit);
    share_folds(batch, &nested, &sums, set->vectors.dimensions, fit.lanes);
    fewcast_batch_solve_models(&fit, &task, batch->gaussians);
}

void fewcast_batch_serve(fewcast_batch *batch, const fewcast_estimators *estimators,
                         size_t end_step, fewcast_task *task) {
    if (!task->nested || task->set->ways > FEWCAST_FEW_WAYS) return;
    if (task->step >= batch->first_step + batch->steps) {
        *batch = (fewcast_batch){.first_step = task->step,
                                 .steps = fewcast_min(end_step - task->step, FEWCAST_BATCH_STEPS)};
        /* A batch costs about as much as one step does alone. */
        if (batch->steps > 1 && has_use_for_batches(estimators)) solve(batch, estimators, *task);
    }
    size_t lane = task->step - batch->first_step;
    task->gaussians = batch->gaussians[lane];
    if (batch->counted >> lane & 1U && task->classifier->hold_out == fewcast_ncm_hold_out)
        task->held_out[FEWCAST_FOLDS_BALANCED] = batch->loo_by_class[lane];
}
