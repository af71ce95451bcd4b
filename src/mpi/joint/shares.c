#include "mpi/joint/shares.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "kernels/linalg.h"
#include "mpi/joint/crowd.h"
#include "mpi/joint/matrix.h"
#include "numerics/orthant_rules.h"

enum { CLASSES_A_TURN = 64, SMALLEST_CROWD = 128 };
/* A boundary that is formed costs about this many that are not. */
enum { COST_OF_FORMING = 4 };

typedef struct scoring {
    const fewcast_classes *classes;
    const bool *wanted;
    fewcast_layout layout;
    fewcast_crowd crowd;
    double *norms;
    double *squared; /* CLASSES_A_TURN x ways: distances from a turn's classes to all */
    uint32_t *near;
    double *pooled; /* the factor that one-shot classes borrow */
    size_t pooled_rank;
    double *sums;
    fewcast_arena *arena;
} scoring;

/* Lists the class, then its rivals within reach of `spread`. `*crowded` says that they are better
 * scored as a crowd. */
static fewcast_held find_near(const scoring *s, size_t class_index, const double *squared,
                              double spread, bool *crowded) {
    double reach = 2 * FEWCAST_OUT_OF_REACH * spread;
    double limit = fmax(reach * reach, s->crowd.closest);
    bool resolved = true;
    fewcast_held near = {1, s->near};
    s->near[0] = (uint32_t)class_index;
    for (size_t rival = 0; rival < s->layout.ways; rival++) {
        if (rival == class_index || squared[rival] > limit) continue;
        s->near[near.count++] = (uint32_t)rival;
        resolved = resolved && squared[rival] > s->crowd.closest;
    }
    *crowded =
        resolved && near.count > SMALLEST_CROWD && near.count * COST_OF_FORMING > s->layout.ways;
    return near;
}

/* The local solver's step, on the points listed. The class is the first of them. */
static fewcast_status share_among(const scoring *s, fewcast_held near, const double *spreads,
                                  size_t spread_count, double *shares, fewcast_error *err) {
    fewcast_layout layout = s->layout;
    double *points = fewcast_arena_take(s->arena, near.count * layout.dimensions, sizeof *points);
    if (!points) return fewcast_out_of_memory(err);
    fewcast_rows_pick(layout.points, layout.dimensions, near, points);
    layout.ways = near.count;
    layout.points = points;
    layout.classes = near.indices;
    return fewcast_class_shares(s->classes->task->integrator, &layout, 0, NULL, 0, spreads,
                                spread_count, shares, s->arena, err);
}

static fewcast_status score_round(const scoring *s, size_t class_index, const double *squared,
                                  fewcast_error *err) {
    const fewcast_classes *classes = s->classes;
    const double all[] = {[FEWCAST_COVARIANCE_IDENTITY] = classes->task->set->vectors.scale,
                          [FEWCAST_COVARIANCE_SHARED] = sqrt(classes->shared_variance),
                          [FEWCAST_COVARIANCE_ISOTROPIC] = sqrt(classes->variances[class_index])};
    double spreads[FEWCAST_MAX_SPREADS];
    double shares[FEWCAST_MAX_SPREADS];
    double widest = 0;
    size_t count = 0;
    for (int kind = 0; kind < FEWCAST_COVARIANCE_FULL; kind++)
        if (s->wanted[kind]) widest = fmax(widest, spreads[count++] = all[kind]);
    if (count == 0) return FEWCAST_OK;

    bool crowded = false;
    fewcast_held near = find_near(s, class_index, squared, widest, &crowded);
    fewcast_status status = FEWCAST_OK;
    if (crowded)
        fewcast_crowd_shares(&s->crowd, classes->task->integrator, class_index, squared, spreads,
                             count, shares);
    else
        status = share_among(s, near, spreads, count, shares, err);
    for (int kind = 0, next = 0; status == FEWCAST_OK && kind < FEWCAST_COVARIANCE_FULL; kind++)
        if (s->wanted[kind]) s->sums[kind] += shares[next++];
    return status;
}

/* The class's covariance as factor' factor, of `*rank` rows; NULL when out of memory. */
static const double *factor_class(const scoring *s, size_t class_index, size_t *rank) {
    const fewcast_classes *classes = s->classes;
    size_t p = classes->dimensions;
    size_t shots = classes->shots[class_index];
    *rank = shots > 1 ? shots : s->pooled_rank;
    if (shots == 1) return s->pooled;

    double *residuals = fewcast_arena_take(s->arena, shots * p, sizeof *residuals);
    if (!residuals || !fewcast_classes_residuals(classes, class_index, 1, residuals, s->arena))
        return NULL;
    double scale = classes->traces[class_index] > 0 ? 1 / sqrt((double)(shots - 1)) : 0;
    for (size_t i = 0; i < shots * p; i++)
        residuals[i] *= scale;
    if (shots <= p) return residuals;

    double *covariance = fewcast_arena_take(s->arena, p * p, sizeof *covariance);
    if (!covariance) return NULL;
    fewcast_dgemm(FEWCAST_AT_B, p, p, shots, residuals, p, residuals, p, covariance, p);
    *rank = fewcast_factor_covariance(p, covariance, classes->variances[class_index], residuals);
    return residuals;
}

static fewcast_status score_full(const scoring *s, size_t class_index, fewcast_error *err) {
    size_t rank = 0;
    const double *factor = factor_class(s, class_index, &rank);
    if (!factor) return fewcast_out_of_memory(err);
    const double spread = 1;
    double share = 0;
    fewcast_status status =
        fewcast_class_shares(s->classes->task->integrator, &s->layout, class_index, factor, rank,
                             &spread, 1, &share, s->arena, err);
    s->sums[FEWCAST_COVARIANCE_FULL] += share;
    return status;
}

static fewcast_status score_turn(const scoring *s, size_t first, size_t count, fewcast_error *err) {
    size_t ways = s->layout.ways;
    size_t p = s->layout.dimensions;
    fewcast_dgemm(FEWCAST_A_BT, count, ways, p, s->layout.points + first * p, p, s->layout.points,
                  p, s->squared, ways);
    fewcast_status status = FEWCAST_OK;
    for (size_t c = first; status == FEWCAST_OK && c < first + count; c++) {
        double *squared = s->squared + (c - first) * ways;
        for (size_t rival = 0; rival < ways; rival++)
            squared[rival] = s->norms[c] + s->norms[rival] - 2 * squared[rival];
        fewcast_arena_mark mark = fewcast_arena_here(s->arena);
        status = score_round(s, c, squared, err);
        if (status == FEWCAST_OK && s->wanted[FEWCAST_COVARIANCE_FULL])
            status = score_full(s, c, err);
        fewcast_arena_rewind(s->arena, mark);
    }
    return status;
}

static fewcast_status factor_pooled(const fewcast_grid *grid, scoring *s, fewcast_error *err) {
    size_t p = s->classes->dimensions;
    double *covariance = fewcast_arena_take(s->arena, p * p, sizeof *covariance);
    s->pooled = fewcast_arena_take(s->arena, p * p, sizeof *s->pooled);
    fewcast_status status = fewcast_grid_allocated(grid, covariance && s->pooled, err);
    if (status == FEWCAST_OK)
        status = fewcast_classes_pooled(grid, s->classes, covariance, s->arena, err);
    if (status == FEWCAST_OK)
        s->pooled_rank =
            fewcast_factor_covariance(p, covariance, s->classes->shared_variance, s->pooled);
    return status;
}

static fewcast_status prepare(const fewcast_grid *grid, scoring *s, fewcast_error *err) {
    size_t ways = s->layout.ways;
    s->norms = fewcast_arena_take(s->arena, ways, sizeof *s->norms);
    s->squared = fewcast_arena_take(s->arena, CLASSES_A_TURN * ways, sizeof *s->squared);
    s->near = fewcast_arena_take(s->arena, ways, sizeof *s->near);
    bool allocated =
        s->norms && s->squared && s->near && fewcast_crowd_init(&s->crowd, &s->layout, s->arena);
    fewcast_status status = fewcast_grid_allocated(grid, allocated, err);
    if (status != FEWCAST_OK) return status;
    fewcast_rows_norms(s->layout.points, ways, s->layout.dimensions, s->norms);
    bool borrows = s->wanted[FEWCAST_COVARIANCE_FULL] && s->classes->fewest_shots == 1;
    return borrows ? factor_pooled(grid, s, err) : FEWCAST_OK;
}

fewcast_status fewcast_joint_accuracies(const fewcast_grid *grid, const fewcast_classes *classes,
                                        const double *points,
                                        const bool wanted[FEWCAST_COVARIANCES],
                                        double accuracies[FEWCAST_COVARIANCES],
                                        fewcast_arena *arena, fewcast_error *err) {
    size_t ways = classes->ways;
    scoring s = {.classes = classes, .wanted = wanted, .sums = accuracies, .arena = arena};
    s.layout = fewcast_layout_of(ways, classes->dimensions, points);
    memset(accuracies, 0, FEWCAST_COVARIANCES * sizeof *accuracies);
    fewcast_arena_mark mark = fewcast_arena_here(arena);
    fewcast_status status = prepare(grid, &s, err);
    /* Short rounds share out hard and easy stretches of classes, and let a stop be seen. */
    size_t round = CLASSES_A_TURN * grid->size;
    for (size_t first = 0; status == FEWCAST_OK && first < ways; first += round) {
        fewcast_share turn = fewcast_grid_share(grid, fewcast_min(ways - first, round));
        status = fewcast_grid_check(grid, score_turn(&s, first + turn.first, turn.count, err), err);
    }
    fewcast_arena_rewind(arena, mark);
    if (status != FEWCAST_OK) return status;
    fewcast_grid_sum(grid, accuracies, FEWCAST_COVARIANCES);
    for (int kind = 0; kind < FEWCAST_COVARIANCES; kind++)
        accuracies[kind] /= (double)ways;
    return FEWCAST_OK;
}
