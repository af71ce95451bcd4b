/* How often the classifier agrees with label propagation (Zhou et al. 2004) on the unlabelled rows.
 * Nothing in it is fitted. */
#include <math.h>

#include "classify/evaluate.h"
#include "estimate/estimate.h"
#include "estimate/unlabelled/batch.h"
#include "estimate/unlabelled/nodes.h"
#include "kernels/linalg.h"

enum { NEIGHBOURS = 7 };
/* The share of a node's label that comes from its neighbours. */
static const float ALPHA = 0.9F;

/* Writes I - ALPHA D^-1/2 A D^-1/2, where A links each node to its nearest by cosine. `system` and
 * `offsets` come zeroed, and `gram` is spoilt. */
static void link_nodes(float *gram, size_t count, const float *offsets, float *scales,
                       float *system) {
    for (size_t i = 0; i < count; i++)
        scales[i] = 1 / sqrtf(fmaxf(gram[i * count + i], 1e-12F));
    for (size_t i = 0; i < count; i++) {
        for (size_t j = 0; j < count; j++)
            gram[i * count + j] *= scales[j];
        uint32_t nearest[NEIGHBOURS];
        size_t found =
            fewcast_nearest_nodes(gram + i * count, offsets, count, i, nearest, NEIGHBOURS);
        for (size_t rank = 0; rank < found; rank++) {
            system[i * count + nearest[rank]]++;
            system[nearest[rank] * count + i]++;
        }
    }
    for (size_t i = 0; i < count; i++) {
        float degree = 0;
        for (size_t j = 0; j < count; j++)
            degree += system[i * count + j];
        scales[i] = 1 / sqrtf(degree);
    }
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j < count; j++)
            system[i * count + j] =
                i == j ? 1 : -ALPHA * system[i * count + j] * scales[i] * scales[j];
}

/* Gives each row the class that sends it the largest share of all that the class sends to rows. */
static void label_rows(const fewcast_nodes *nodes, size_t ways, const float *inverse, float *sent,
                       float *best, uint32_t *labels) {
    size_t count = nodes->shots + nodes->rows;
    for (uint32_t c = 0; c < ways; c++) {
        float total = 1e-12F;
        for (size_t i = 0; i < nodes->rows; i++) {
            sent[i] = 0;
            for (size_t s = nodes->first[c]; s < nodes->first[c + 1]; s++)
                sent[i] += inverse[(nodes->shots + i) * count + s];
            total += sent[i];
        }
        for (size_t i = 0; i < nodes->rows; i++) {
            if (c > 0 && sent[i] / total <= best[i]) continue;
            best[i] = sent[i] / total;
            labels[i] = c;
        }
    }
}

static fewcast_status count_agreement(const fewcast_task *task, double *share, fewcast_error *err) {
    fewcast_arena *arena = task->arena;
    fewcast_row_batch batch;
    fewcast_nodes nodes;
    if (!fewcast_row_batch_take(&task->unlabelled, 0, arena, &batch) ||
        !fewcast_nodes_choose(task->set, task->step, SIZE_MAX, &batch.list, arena, &nodes))
        return fewcast_out_of_memory(err);
    if (nodes.rows == 0) return FEWCAST_OK;
    size_t count = nodes.shots + nodes.rows;
    float *system = fewcast_arena_take_zeroed(arena, count * count, sizeof *system);
    float *scratch = fewcast_arena_take_zeroed(arena, 2 * count, sizeof *scratch);
    uint32_t *propagated = fewcast_arena_take_zeroed(arena, nodes.rows, sizeof *propagated);
    fewcast_labelling own = {.labels =
                                 fewcast_arena_take(arena, batch.list.count, sizeof(uint32_t))};
    if (!system || !scratch || !propagated || !own.labels) return fewcast_out_of_memory(err);
    const fewcast_fit_request request = fewcast_task_request(task);
    fewcast_status status =
        fewcast_classify(task->classifier, &request, &batch.list, &own, arena, err);
    if (status != FEWCAST_OK) return status;

    link_nodes(nodes.gram, count, scratch, scratch + count, system);
    if (!fewcast_invert_positive(count, system))
        return fewcast_fail(err, FEWCAST_FAILED, "label propagation failed on %zu rows", count);
    label_rows(&nodes, task->set->ways, system, scratch, scratch + count, propagated);
    size_t agreed = 0;
    for (size_t i = 0; i < nodes.rows; i++)
        agreed += propagated[i] == own.labels[nodes.places[i]];
    *share = (double)agreed / (double)nodes.rows;
    return FEWCAST_OK;
}

static fewcast_status estimate(const fewcast_estimator *estimator, fewcast_task *task,
                               fewcast_estimate *out, fewcast_error *err) {
    (void)estimator;
    if (task->unlabelled.count == 0) return FEWCAST_OK;
    fewcast_arena_mark mark = fewcast_arena_here(task->arena);
    fewcast_status status = count_agreement(task, &out->accuracy, err);
    fewcast_arena_rewind(task->arena, mark);
    return status;
}

const fewcast_estimator fewcast_propagation_estimators[] = {
    {.name = "propagation",
     .description = "the classifier's agreement with label propagation on the unlabelled rows",
     .estimate = estimate,
     .needs_unlabelled = true},
    {.estimate = NULL},
};
