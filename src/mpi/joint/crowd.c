#include "mpi/joint/crowd.h"

#include <string.h>

#include "base/memory.h"
#include "kernels/linalg.h"

/* Their scores stay in the cache. */
enum { RIVALS_AT_ONCE = 512 };

bool fewcast_crowd_init(fewcast_crowd *crowd, const fewcast_layout *layout, fewcast_arena *arena) {
    size_t count = layout->ways * layout->dimensions;
    *crowd = (fewcast_crowd){
        .ways = layout->ways,
        .dimensions = layout->dimensions,
        .points = fewcast_arena_take(arena, count, sizeof(float)),
        .closest = 1e6 * layout->coincident,
        .normals = fewcast_arena_take(arena, layout->dimensions * FEWCAST_BATCH, sizeof(float)),
        .scores = fewcast_arena_take(arena, (size_t)RIVALS_AT_ONCE * FEWCAST_BATCH, sizeof(float)),
    };
    if (!crowd->points || !crowd->normals || !crowd->scores) return false;
    for (size_t i = 0; i < count; i++)
        crowd->points[i] = (float)layout->points[i];
    return true;
}

static void score(const fewcast_crowd *crowd, size_t first, size_t count, const float *normals,
                  size_t draws, float *scores) {
    fewcast_sgemm(FEWCAST_A_B, count, draws, crowd->dimensions,
                  crowd->points + first * crowd->dimensions, crowd->dimensions, normals,
                  FEWCAST_BATCH, scores, draws);
}

/* Writes each draw's greatest advance on a rival, as a share of the gap to their boundary: the
 * draw stays in its cell while spread x advance < 1. */
static void find_advances(const fewcast_crowd *crowd, size_t class_index, const double *squared,
                          const float *normals, size_t draws, float *restrict advances) {
    float own[FEWCAST_BATCH];
    score(crowd, class_index, 1, normals, draws, own);
    memset(advances, 0, draws * sizeof *advances);
    for (size_t first = 0; first < crowd->ways; first += RIVALS_AT_ONCE) {
        size_t count = fewcast_min(crowd->ways - first, RIVALS_AT_ONCE);
        score(crowd, first, count, normals, draws, crowd->scores);
        for (size_t j = 0; j < count; j++) {
            if (first + j == class_index) continue;
            const float *scores = crowd->scores + j * draws;
            float inverse_gap = (float)(2 / squared[first + j]);
            for (size_t i = 0; i < draws; i++) {
                float advance = (scores[i] - own[i]) * inverse_gap;
                advances[i] = advance > advances[i] ? advance : advances[i];
            }
        }
    }
}

void fewcast_crowd_shares(const fewcast_crowd *crowd, fewcast_integrator *integrator,
                          size_t class_index, const double *squared, const double *spreads,
                          size_t spread_count, double *shares) {
    size_t total = fewcast_round_up(integrator->draws, FEWCAST_LANES);
    memset(shares, 0, spread_count * sizeof *shares);
    for (size_t made = 0; made < total; made += FEWCAST_BATCH) {
        size_t draws = fewcast_min(total - made, FEWCAST_BATCH);
        const float *normals = fewcast_integrator_normals(
            integrator, class_index, made / FEWCAST_BATCH, crowd->dimensions, crowd->normals);
        float advances[FEWCAST_BATCH];
        find_advances(crowd, class_index, squared, normals, draws, advances);
        for (size_t s = 0; s < spread_count; s++)
            for (size_t i = 0; i < draws; i++)
                shares[s] += spreads[s] * advances[i] < 1;
    }
    for (size_t s = 0; s < spread_count; s++)
        shares[s] /= (double)total;
}
