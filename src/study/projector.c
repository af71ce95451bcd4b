#include "study/projector.h"

#include <string.h>

#include "base/memory.h"
#include "kernels/linalg.h"

enum { BATCH_COLUMNS = 128 };

struct fewcast_projector {
    const fewcast_pool *pool;
    const fewcast_episode *episode;
    size_t batch_steps, first_step; /* SIZE_MAX before the first batch */
    double *exact;                  /* ways x dimensions: one step's means */
    float *means;                   /* batch_steps x ways x dimensions, centred at each step */
    float **products;               /* a class: its rows x batch_steps x ways */
};

fewcast_projector *fewcast_projector_create(const fewcast_pool *pool,
                                            const fewcast_episode *episode, fewcast_arena *arena) {
    size_t ways = episode->ways;
    size_t steps = fewcast_min(episode->steps, fewcast_max(1, BATCH_COLUMNS / ways));
    fewcast_projector *p = fewcast_arena_take(arena, 1, sizeof *p);
    if (!p) return NULL;
    *p = (fewcast_projector){pool, episode, steps, SIZE_MAX, NULL, NULL, NULL};
    p->exact = fewcast_arena_take(arena, ways * pool->dimensions, sizeof *p->exact);
    p->means = fewcast_arena_take(arena, steps * ways * pool->dimensions, sizeof *p->means);
    p->products = fewcast_arena_take(arena, ways, sizeof *p->products);
    if (!p->exact || !p->means || !p->products) return NULL;
    for (size_t c = 0; c < ways; c++) {
        size_t rows = fewcast_pool_class_size(pool, episode->classes[c]);
        p->products[c] = fewcast_arena_take(arena, rows, steps * ways * sizeof **p->products);
        if (!p->products[c]) return NULL;
    }
    return p;
}

/* Centred, so that their differences survive single precision. */
static void write_means(const fewcast_projector *p, size_t step, float *out) {
    const fewcast_episode *episode = p->episode;
    size_t d = p->pool->dimensions;
    memset(p->exact, 0, episode->ways * d * sizeof *p->exact);
    for (size_t c = 0; c < episode->ways; c++) {
        uint32_t shots = episode->shots[step * episode->ways + c];
        double weight = 1.0 / shots;
        for (size_t i = 0; i < shots; i++) {
            const float *row =
                fewcast_pool_row(p->pool, episode->support[episode->support_start[c] + i]);
            for (size_t j = 0; j < d; j++)
                p->exact[c * d + j] += weight * row[j];
        }
    }
    for (size_t j = 0; j < d; j++) {
        double sum = 0;
        for (size_t c = 0; c < episode->ways; c++)
            sum += p->exact[c * d + j];
        for (size_t c = 0; c < episode->ways; c++)
            out[c * d + j] = (float)(p->exact[c * d + j] - sum / (double)episode->ways);
    }
}

static void load_batch(fewcast_projector *p, size_t first_step) {
    const fewcast_pool *pool = p->pool;
    size_t ways = p->episode->ways;
    size_t d = pool->dimensions;
    size_t steps = fewcast_min(p->batch_steps, p->episode->steps - first_step);
    for (size_t s = 0; s < steps; s++)
        write_means(p, first_step + s, p->means + s * ways * d);
    for (size_t c = 0; c < ways; c++) {
        size_t own = p->episode->classes[c];
        fewcast_sgemm(FEWCAST_A_BT, fewcast_pool_class_size(pool, own), steps * ways, d,
                      fewcast_pool_row(pool, pool->class_start[own]), d, p->means, d,
                      p->products[c], p->batch_steps * ways);
    }
    p->first_step = first_step;
}

const float *fewcast_projector_points(fewcast_projector *projector, const fewcast_task *task,
                                      const fewcast_subspace *subspace, size_t c) {
    size_t ways = task->set->ways;
    size_t axes = subspace->dimensions;
    size_t rows = fewcast_pool_class_size(projector->pool, projector->episode->classes[c]);
    size_t place = task->step % projector->batch_steps;
    float *basis = fewcast_arena_take(task->arena, axes * ways, sizeof *basis);
    float *points = fewcast_arena_take(task->arena, rows * axes, sizeof *points);
    if (!basis || !points) return NULL;
    if (projector->first_step != task->step - place) load_batch(projector, task->step - place);
    for (size_t i = 0; i < axes * ways; i++)
        basis[i] = (float)subspace->basis[i];
    fewcast_sgemm(FEWCAST_A_BT, rows, axes, ways, projector->products[c] + place * ways,
                  projector->batch_steps * ways, basis, ways, points, axes);
    return points;
}
