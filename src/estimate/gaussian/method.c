#include "estimate/gaussian/method.h"

#include <assert.h>

size_t fewcast_count_axes(const double *values, size_t most, double rounding) {
    size_t count = 0;
    while (count < most && values[count] > fmax(FEWCAST_RANK_FLOOR * values[0], rounding))
        count++;
    return count;
}

double fewcast_pool_variances(const fewcast_task *task, size_t dimensions, double *squares) {
    const uint32_t *shots = fewcast_task_shots(task);
    double pooled = 0;
    size_t freedom = 0;
    for (size_t c = 0; c < task->set->ways; c++) {
        pooled += squares[c];
        freedom += shots[c] - 1;
    }
    pooled /= (double)(dimensions * freedom);
    for (size_t c = 0; c < task->set->ways; c++)
        squares[c] = shots[c] > 1 ? squares[c] / (double)(dimensions * (shots[c] - 1)) : pooled;
    return pooled;
}

fewcast_status fewcast_integrate_class(fewcast_gaussian_run *run, fewcast_gaussian_pass *pass,
                                       const fewcast_voronoi *cells, size_t class_index,
                                       fewcast_error *err) {
    assert(run->width == 1);
    double spreads[FEWCAST_MAX_SPREADS];
    fewcast_class_spreads(run, pass, class_index, 1, spreads);
    fewcast_arena_mark mark = fewcast_arena_here(run->arena);
    fewcast_factor factor = pass->pooled;
    fewcast_status status = FEWCAST_OK;
    if (pass->full && fewcast_task_shots(run->task)[class_index] > 1)
        status = run->backend->factor(run, class_index, &factor, err);
    if (status == FEWCAST_OK)
        status = fewcast_voronoi_add_shares(cells, class_index, factor, spreads, pass->count,
                                            pass->sums, run->arena, err);
    fewcast_arena_rewind(run->arena, mark);
    return status;
}

/* The lanes in which some class has two shots, so that there is a covariance to estimate. */
static unsigned lanes_with_covariance(const fewcast_gaussian_run *run) {
    const fewcast_support_set *set = run->task->set;
    unsigned lanes = 0;
    for (size_t l = 0; l < run->steps; l++)
        for (size_t c = 0; c < set->ways && !(lanes >> l & 1U); c++)
            lanes |= (unsigned)(fewcast_shots_at(set, run->task->step + l)[c] > 1) << l;
    return lanes;
}

static fewcast_status integrate(fewcast_gaussian_run *run, fewcast_gaussian_pass *pass,
                                fewcast_error *err) {
    fewcast_status status = FEWCAST_OK;
    for (size_t c = 0; pass->full && run->backend->factor && c < run->task->set->ways; c++) {
        if (fewcast_task_shots(run->task)[c] > 1) continue;
        status = run->backend->factor(run, c, &pass->pooled, err);
        break;
    }
    return status == FEWCAST_OK ? run->backend->integrate(run, pass, err) : status;
}

enum { SPHERICAL, FULL, PASSES };

static fewcast_status solve_distance(fewcast_gaussian_run *run, fewcast_distance distance,
                                     fewcast_gaussian_pass passes[PASSES], fewcast_error *err) {
    fewcast_arena_mark mark = fewcast_arena_here(run->arena);
    fewcast_status status = FEWCAST_OK;
    if (distance == FEWCAST_DISTANCE_NAIVE) {
        run->backend->place_at_means(run);
    } else {
        status = run->backend->place_by_mds(run, distance, err);
        /* Only a full covariance depends on how the points are oriented. */
        if (status == FEWCAST_OK && passes[FULL].count > 0) status = run->backend->rotate(run, err);
    }
    for (size_t i = 0; i < PASSES && status == FEWCAST_OK; i++)
        if (passes[i].count > 0) status = integrate(run, &passes[i], err);
    fewcast_arena_rewind(run->arena, mark);
    return status;
}

/* Sorts a distance's wanted and unsolved covariances into passes; false if there are none. */
static bool list_passes(const fewcast_gaussians *models, int distance,
                        fewcast_gaussian_pass passes[PASSES]) {
    for (int kind = 0; kind < FEWCAST_COVARIANCES; kind++) {
        fewcast_gaussian_pass *pass = &passes[kind == FEWCAST_COVARIANCE_FULL ? FULL : SPHERICAL];
        if (models->wanted[distance][kind] && !models->solved[distance][kind])
            pass->kinds[pass->count++] = (fewcast_covariance)kind;
    }
    return passes[SPHERICAL].count + passes[FULL].count > 0;
}

/* Without a covariance there is no estimate, and with equal means the accuracy is 1 / n. */
static void record(const fewcast_gaussian_run *run, int distance, const fewcast_gaussian_pass *pass,
                   unsigned defined, fewcast_gaussians *out) {
    for (size_t s = 0; s < pass->count; s++)
        for (size_t l = 0; l < run->steps; l++) {
            double sum = run->dimensions > 0 ? pass->sums[s * run->width + l] : 1;
            out[l].solved[distance][pass->kinds[s]] = (pass->lanes | ~defined) >> l & 1U;
            out[l].accuracy[distance][pass->kinds[s]] =
                defined >> l & 1U ? sum / (double)run->task->set->ways : NAN;
        }
}

fewcast_status fewcast_gaussian_solve(fewcast_gaussian_run *run, fewcast_distance only,
                                      fewcast_gaussians *out, fewcast_error *err) {
    assert(run->steps > 0 && run->steps <= run->width && run->width <= FEWCAST_CELLS);
    unsigned defined = lanes_with_covariance(run);
    fewcast_status status = FEWCAST_OK;
    for (int distance = 0; distance < FEWCAST_DISTANCES && status == FEWCAST_OK; distance++) {
        if (only != FEWCAST_DISTANCES && distance != (int)only) continue;
        fewcast_gaussian_pass passes[] = {{.lanes = defined}, {.lanes = defined, .full = true}};
        if (!list_passes(&run->task->gaussians, distance, passes)) continue;
        if (defined && !run->variances) status = run->backend->project(run, err);
        assert(run->dimensions < run->task->set->ways);
        if (status == FEWCAST_OK && run->dimensions > 0)
            status = solve_distance(run, (fewcast_distance)distance, passes, err);
        for (size_t i = 0; i < PASSES && status == FEWCAST_OK; i++)
            record(run, distance, &passes[i], defined, out);
    }
    return status;
}
