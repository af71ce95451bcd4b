#include "estimate/fewcast/imbalance.h"

#include <stdlib.h>

#include "classify/names.h"
#include "estimate/fewcast/scores.h"

enum { MOST_WAYS = 24, MOST_ROWS = 500 };

typedef struct {
    uint32_t shots, index;
} sized_class;

/* A smaller task with the same spread of class sizes. */
typedef struct {
    uint32_t shots[MOST_WAYS], start[MOST_WAYS + 1], rows[MOST_ROWS + MOST_WAYS];
    fewcast_support_set set;
    double thinning; /* shots that each of its own stands for */
} sample;

static int by_size(const void *left, const void *right) {
    const sized_class *a = left, *b = right;
    if (a->shots != b->shots) return a->shots < b->shots ? -1 : 1;
    return (a->index > b->index) - (a->index < b->index);
}

static void take_sample(const fewcast_support_set *set, const sized_class *sorted, sample *out) {
    size_t ways = set->ways < MOST_WAYS ? set->ways : MOST_WAYS;
    const sized_class *chosen[MOST_WAYS];
    double rows = 0;
    for (size_t c = 0; c < ways; c++) {
        chosen[c] = &sorted[(2 * c + 1) * set->ways / (2 * ways)];
        rows += chosen[c]->shots;
    }
    out->thinning = fewcast_at_least(rows / MOST_ROWS, 1);
    out->start[0] = 0;
    for (size_t c = 0; c < ways; c++) {
        size_t all = chosen[c]->shots, kept = (size_t)ceil((double)all / out->thinning);
        out->shots[c] = (uint32_t)kept;
        out->start[c + 1] = out->start[c] + out->shots[c];
        for (size_t i = 0; i < kept; i++)
            out->rows[out->start[c] + i] = set->rows[set->start[chosen[c]->index] + i * all / kept];
    }
    out->set = (fewcast_support_set){set->vectors, ways, 1, out->shots, out->rows, out->start};
}

static fewcast_status loss_on(const fewcast_task *whole, const sample *part, double *loss,
                              fewcast_error *err) {
    fewcast_classifier logistic;
    fewcast_status status = fewcast_classifier_parse("logistic", &logistic, err);
    if (status != FEWCAST_OK) return status;
    /* C multiplies a sum over the shots, so this keeps the penalty's weight. */
    logistic.parameters[0].value *= part->thinning;
    fewcast_task task = {.set = &part->set, .classifier = &logistic, .arena = whole->arena};
    const fewcast_support *support = NULL;
    status = fewcast_task_support(&task, &support, err);
    if (status != FEWCAST_OK || support->fewest_shots == support->most_shots) return status;
    fewcast_evidence evidence;
    status = fewcast_evidence_gather(support, task.arena, &evidence, err);
    if (status == FEWCAST_OK) status = fewcast_boundary_loss(&task, &evidence, loss, err);
    *loss = fewcast_at_least(*loss, 0);
    return status;
}

fewcast_status fewcast_imbalance_loss(const fewcast_task *task, double *loss, fewcast_error *err) {
    size_t ways = task->set->ways;
    *loss = 0;
    fewcast_arena_mark mark = fewcast_arena_here(task->arena);
    sized_class *sorted = fewcast_arena_take(task->arena, ways, sizeof *sorted);
    if (!sorted) return fewcast_out_of_memory(err);
    for (size_t c = 0; c < ways; c++)
        sorted[c] = (sized_class){fewcast_task_shots(task)[c], (uint32_t)c};
    qsort(sorted, ways, sizeof *sorted, by_size);
    fewcast_status status = FEWCAST_OK;
    if (sorted[0].shots < sorted[ways - 1].shots) {
        sample part;
        take_sample(task->set, sorted, &part);
        status = loss_on(task, &part, loss, err);
    }
    fewcast_arena_rewind(task->arena, mark);
    return status;
}
