#include "classify/held_out.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "classify/coordinates.h"

/* Folds are merged when they would cost more than this, though never into fewer than so many. */
static const double MOST_SECONDS = 5;
enum { FEWEST_FOLDS = 5 };

/* Balanced, fold f of F holds out shots f, f + F, ... of each class, or shot f mod k_c of a smaller
 * one. Singly, it holds out the shots f, f + F, ... of all those that can be held out. */
typedef struct {
    fewcast_folds kind;
    size_t count;
    double shots;   /* that can be held out */
    double classes; /* that they belong to */
} fold_plan;

static double plan_seconds(const fewcast_classifier *classifier, const fewcast_fit_size *size,
                           const fold_plan *plan, size_t folds) {
    double held = plan->shots / (double)folds;
    if (plan->kind == FEWCAST_FOLDS_BALANCED) held = fmax(held, plan->classes);
    return (double)folds * classifier->fold_seconds(size, held);
}

/* Halves the folds while that is needed, and still saves much. */
static size_t affordable_folds(const fewcast_classifier *classifier, const fewcast_fit_size *size,
                               const fold_plan *plan) {
    size_t folds = plan->count;
    /* The scores must agree with a shortcut, which is exact. */
    if (classifier->hold_out || folds <= FEWEST_FOLDS) return folds;
    double limit = fmax(MOST_SECONDS, 2 * plan_seconds(classifier, size, plan, FEWEST_FOLDS));
    while (folds > FEWEST_FOLDS && plan_seconds(classifier, size, plan, folds) > limit)
        folds = fewcast_max(folds / 2, FEWEST_FOLDS);
    return folds;
}

static fold_plan plan_folds(const fewcast_training *training, fewcast_folds kind) {
    fold_plan plan = {.kind = kind};
    for (size_t c = 0; c < training->ways; c++) {
        size_t size = training->sizes[c];
        if (size == 1) continue;
        plan.count =
            kind == FEWCAST_FOLDS_BALANCED ? fewcast_max(plan.count, size) : plan.count + size;
        plan.shots += (double)size;
        plan.classes++;
    }
    return plan;
}

/* After the fit to all the shots, whose iterations tell what a fold will cost. */
static void merge_folds(const fewcast_classifier *classifier, const fewcast_training *training,
                        fold_plan *plan) {
    const fewcast_fit_request *request = training->request;
    if (request->most_folds > 0)
        plan->count = fewcast_min(plan->count, fewcast_max(request->most_folds, 2));
    const fewcast_fit_size size = {.ways = (double)training->ways,
                                   .shots = (double)training->shots.count,
                                   .dimensions = (double)training->shots.vectors.dimensions,
                                   .unlabelled = (double)request->unlabelled.count,
                                   .iterations = (double)training->iterations};
    plan->count = affordable_folds(classifier, &size, plan);
}

static size_t list_fold(const fewcast_training *training, const fold_plan *plan, size_t fold,
                        uint32_t *held) {
    size_t count = 0;
    size_t first = 0;
    size_t next = fold; /* singly: within the class */
    for (size_t c = 0; c < training->ways; first += training->sizes[c++]) {
        size_t size = training->sizes[c];
        if (size == 1) continue;
        if (plan->kind == FEWCAST_FOLDS_BALANCED) next = fold % size;
        for (; next < size; next += plan->count)
            held[count++] = (uint32_t)(first + next);
        next -= size;
    }
    return count;
}

/* Sums into `right`, and counts in `times` how often each shot is held out. */
static fewcast_status score_folds(const fewcast_classifier *classifier, fewcast_training *training,
                                  fold_plan *plan, uint32_t *times, fewcast_held_out *out,
                                  fewcast_error *err) {
    fewcast_arena *arena = training->arena;
    size_t ways = training->ways;
    uint32_t *held = fewcast_arena_take(arena, training->shots.count, sizeof *held);
    if (!held) return fewcast_out_of_memory(err);
    void *model = NULL;
    fewcast_status status =
        classifier->needs_coordinates ? fewcast_find_coordinates(training, err) : FEWCAST_OK;
    if (status == FEWCAST_OK) status = classifier->fit(classifier, training, &model, err);
    /* That fit is only where the folds start from. */
    training->unconverged = 0;
    merge_folds(classifier, training, plan);
    fewcast_arena_mark mark = fewcast_arena_here(arena);
    for (size_t fold = 0; fold < plan->count && status == FEWCAST_OK; fold++) {
        size_t count = list_fold(training, plan, fold, held);
        double *scores = fewcast_arena_take(arena, ways * count, sizeof *scores);
        status = scores ? fewcast_training_poll(training, err) : fewcast_out_of_memory(err);
        if (status == FEWCAST_OK)
            status = classifier->score_without(model, held, count, scores, err);
        for (size_t i = 0; i < count && status == FEWCAST_OK; i++) {
            size_t shot = held[i];
            out->right[shot] +=
                fewcast_best_class(scores + i, ways, count) == training->classes[shot];
            if (times[shot]++ > 0) continue;
            for (size_t c = 0; c < ways; c++)
                out->scores[shot * ways + c] = scores[c * count + i];
        }
        fewcast_arena_rewind(arena, mark);
    }
    out->unconverged = training->unconverged;
    return status;
}

static void find_shares(const fewcast_training *training, const uint32_t *times,
                        fewcast_held_out *out) {
    size_t ways = training->ways;
    size_t shot = 0;
    for (size_t c = 0; c < ways; c++) {
        double right = 0;
        double all = 0;
        for (size_t i = 0; i < training->sizes[c]; i++, shot++) {
            right += out->right[shot];
            all += times[shot];
            out->right[shot] = times[shot] > 0 ? out->right[shot] / times[shot] : NAN;
            for (size_t other = 0; other < ways && times[shot] == 0; other++)
                out->scores[shot * ways + other] = NAN;
        }
        out->shares[c] = all > 0 ? right / all : NAN;
    }
}

fewcast_status fewcast_hold_out_scores(const fewcast_classifier *classifier,
                                       const fewcast_fit_request *request, fewcast_folds folds,
                                       fewcast_arena *arena, fewcast_held_out *out,
                                       fewcast_error *err) {
    fewcast_training training;
    fewcast_status status = fewcast_training_init(&training, request, arena, err);
    if (status != FEWCAST_OK) return status;
    size_t shots = training.shots.count;
    *out = (fewcast_held_out){
        .scores = fewcast_arena_take(arena, shots * training.ways, sizeof(double)),
        .right = fewcast_arena_take_zeroed(arena, shots, sizeof(double)),
        .shares = fewcast_arena_take(arena, training.ways, sizeof(double)),
    };
    fewcast_arena_mark mark = fewcast_arena_here(arena);
    uint32_t *times = fewcast_arena_take_zeroed(arena, shots, sizeof *times);
    if (!out->scores || !out->right || !out->shares || !times) return fewcast_out_of_memory(err);
    fold_plan plan = plan_folds(&training, folds);
    size_t exact = plan.count;
    if (exact > 0) status = score_folds(classifier, &training, &plan, times, out, err);
    out->folds = (uint32_t)plan.count;
    out->merged = plan.count < exact;
    if (status == FEWCAST_OK) find_shares(&training, times, out);
    fewcast_arena_rewind(arena, mark);
    return status;
}

double fewcast_hold_out_seconds(const fewcast_classifier *classifier, const fewcast_shape *shape,
                                fewcast_folds folds) {
    const fewcast_fit_size size = fewcast_typical_fit(shape);
    double count = folds == FEWCAST_FOLDS_BALANCED ? shape->mean_shots : size.shots;
    const fold_plan plan = {folds, (size_t)ceil(count), size.shots, size.ways};
    fewcast_shape fits_alone = *shape;
    fits_alone.queries = 0;
    double each_step =
        plan_seconds(classifier, &size, &plan, affordable_folds(classifier, &size, &plan));
    return classifier->seconds(&fits_alone, true) + shape->steps * each_step;
}

fewcast_status fewcast_hold_out(const fewcast_classifier *classifier,
                                const fewcast_support *support, fewcast_folds folds, double *shares,
                                fewcast_arena *arena, fewcast_error *err) {
    memset(shares, 0, support->ways * sizeof *shares);
    fewcast_arena_mark mark = fewcast_arena_here(arena);
    fewcast_status status = support->most_shots > 1
                                ? classifier->hold_out(support, folds, shares, arena, err)
                                : FEWCAST_OK;
    fewcast_arena_rewind(arena, mark);
    for (size_t c = 0; c < support->ways; c++)
        if (support->shots[c] == 1) shares[c] = NAN;
    return status;
}
