#include "numerics/voronoi_wide.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "kernels/linalg.h"

enum {
    RIVALS_AT_ONCE = 512, /* so that their scores stay in the cache */
    FEWEST_FOR_PLAIN_DRAWS = 128,
    COST_OF_FORMING = 4 /* a boundary, over the cost of scoring a point */
};

bool fewcast_wide_voronoi_init(fewcast_wide_voronoi *out, fewcast_arena *arena) {
    size_t ways = out->cells.ways;
    size_t p = out->cells.dimensions;
    out->norms = fewcast_arena_take(arena, ways, sizeof(double));
    out->near = fewcast_arena_take(arena, ways, sizeof(uint32_t));
    out->points = fewcast_arena_take(arena, ways * p, sizeof(float));
    out->normals = fewcast_arena_take(arena, p * FEWCAST_BATCH, sizeof(float));
    out->scores = fewcast_arena_take(arena, (size_t)RIVALS_AT_ONCE * FEWCAST_BATCH, sizeof(float));
    if (!out->norms || !out->near || !out->points || !out->normals || !out->scores) return false;
    for (size_t c = 0; c < ways; c++)
        out->norms[c] = fewcast_squared_length(out->cells.points + c * p, p);
    for (size_t i = 0; i < ways * p; i++)
        out->points[i] = (float)out->cells.points[i];
    return true;
}

/* Writes each draw's greatest advance towards a rival, as a share of the gap to their boundary: the
 * draw stays in its cell while spread x advance < 1. */
static void find_advances(const fewcast_wide_voronoi *wide, size_t point, const double *squared,
                          const float *normals, size_t draws, float *restrict advances) {
    size_t p = wide->cells.dimensions;
    float own[FEWCAST_BATCH];
    fewcast_sgemm(FEWCAST_A_B, 1, draws, p, wide->points + point * p, p, normals, FEWCAST_BATCH,
                  own, draws);
    for (size_t first = 0; first < wide->cells.ways; first += RIVALS_AT_ONCE) {
        size_t count = fewcast_min(wide->cells.ways - first, RIVALS_AT_ONCE);
        fewcast_sgemm(FEWCAST_A_B, count, draws, p, wide->points + first * p, p, normals,
                      FEWCAST_BATCH, wide->scores, draws);
        for (size_t j = 0; j < count; j++) {
            if (first + j == point) continue;
            const float *scores = wide->scores + j * draws;
            float inverse_gap = (float)(2 / squared[first + j]);
            for (size_t i = 0; i < draws; i++) {
                float advance = (scores[i] - own[i]) * inverse_gap;
                advances[i] = advance > advances[i] ? advance : advances[i];
            }
        }
    }
}

static void add_plain_draws(const fewcast_wide_voronoi *wide, size_t point, const double *squared,
                            const double *spreads, size_t spread_count, double *sums) {
    fewcast_integrator *integrator = wide->cells.integrator;
    size_t total = fewcast_round_up(integrator->draws, FEWCAST_LANES);
    double inside[FEWCAST_MAX_SPREADS] = {0};
    for (size_t made = 0; made < total; made += FEWCAST_BATCH) {
        size_t draws = fewcast_min(total - made, FEWCAST_BATCH);
        const float *normals = fewcast_integrator_normals(integrator, point, made / FEWCAST_BATCH,
                                                          wide->cells.dimensions, wide->normals);
        float advances[FEWCAST_BATCH] = {0};
        find_advances(wide, point, squared, normals, draws, advances);
        for (size_t s = 0; s < spread_count; s++)
            for (size_t i = 0; i < draws; i++)
                inside[s] += spreads[s] * advances[i] < 1;
    }
    for (size_t s = 0; s < spread_count; s++)
        sums[s] += inside[s] / (double)total;
}

fewcast_status fewcast_wide_voronoi_add_shares(const fewcast_wide_voronoi *wide, size_t point,
                                               double *products, const double *spreads,
                                               size_t spread_count, double *sums,
                                               fewcast_arena *arena, fewcast_error *err) {
    const fewcast_voronoi *all = &wide->cells;
    double farthest = 0;
    for (size_t s = 0; s < spread_count; s++)
        farthest = fmax(farthest, 2 * FEWCAST_FARTHEST_BOUNDARY * spreads[s]);
    /* Plain draws are in single precision, which resolves no smaller squared distance. */
    double closest = 1e6 * all->coincident;
    double limit = fmax(farthest * farthest, closest);
    bool resolved = true;
    double *squared = products;
    size_t count = 0;
    wide->near[count++] = (uint32_t)point;
    for (size_t rival = 0; rival < all->ways; rival++) {
        squared[rival] = wide->norms[point] + wide->norms[rival] - 2 * products[rival];
        if (rival == point || squared[rival] > limit) continue;
        wide->near[count++] = (uint32_t)rival;
        resolved = resolved && squared[rival] > closest;
    }
    if (resolved && count > FEWEST_FOR_PLAIN_DRAWS && count * COST_OF_FORMING > all->ways) {
        add_plain_draws(wide, point, squared, spreads, spread_count, sums);
        return FEWCAST_OK;
    }
    size_t p = all->dimensions;
    fewcast_arena_mark mark = fewcast_arena_here(arena);
    double *points = fewcast_arena_take(arena, count * p, sizeof *points);
    if (!points) return fewcast_out_of_memory(err);
    for (size_t i = 0; i < count; i++)
        memcpy(points + i * p, all->points + wide->near[i] * p, p * sizeof *points);
    const fewcast_voronoi near = {all->integrator, count, p, points, all->coincident, wide->near};
    fewcast_status status = fewcast_voronoi_add_shares(&near, 0, (fewcast_factor){0}, spreads,
                                                       spread_count, sums, arena, err);
    fewcast_arena_rewind(arena, mark);
    return status;
}
