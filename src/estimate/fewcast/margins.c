#include "estimate/fewcast/margins.h"

/* Beside the distances, a spread this small is none; the floor keeps ratios finite. */
static const double NEGLIGIBLE = 1e-12;

/* Without shot i its class's mean lies k / (k - 1) times as far, which would square to too much:
 * that mean has one shot fewer than the classifier's. (k + 1) / (k - 1) has the right expectation.
 */
static void hold_out_shots(fewcast_margins *margins) {
    const fewcast_support *support = margins->support;
    for (size_t c = 0; c < support->ways; c++) {
        double shots = support->shots[c];
        double stretch = shots > 1 ? (shots + 1) / (shots - 1) : 0;
        bool varies = shots > 1 && support->traces[c] > 0;
        for (size_t i = support->first[c]; i < support->first[c + 1]; i++) {
            double own = varies ? fewcast_at_least(fewcast_support_distance(support, i, c), 0) : 0;
            margins->offsets[i] = support->norms[i] - stretch * own;
        }
    }
}

static double scatter_of(const fewcast_margins *margins, size_t c, size_t rival) {
    const fewcast_support *support = margins->support;
    if (support->shots[c] < 2 || support->traces[c] == 0) return 0;
    double mean = fewcast_mean_margin(support, c, rival);
    double sum = 0;
    size_t first = support->first[c], end = support->first[c + 1];
#pragma omp simd reduction(+ : sum)
    for (size_t i = first; i < end; i++)
        sum += fewcast_square(fewcast_held_out_margin(margins, i, rival) - mean);
    return sum;
}

static void pool_classes(fewcast_margins *margins) {
    const fewcast_support *support = margins->support;
    size_t ways = support->ways;
    double trace = 0, spread = 0, distance = 0;
    for (size_t c = 0; c < ways; c++) {
        trace += support->traces[c] * (support->shots[c] - 1);
        for (size_t j = 0; j < ways; j++) {
            if (support->distances[c * ways + j] <= 0) continue;
            margins->scatter[c * ways + j] = scatter_of(margins, c, j);
            spread += margins->scatter[c * ways + j] / fewcast_axis_length(support, c, j);
            distance = fewcast_at_least(distance, support->distances[c * ways + j]);
        }
    }
    double freedom = (double)(support->rows - ways);
    margins->trace = trace / freedom + NEGLIGIBLE * (distance > 0 ? distance : 1);
    /* Shots can lie square to every axis by chance; new points will not. */
    margins->spread = spread / freedom / (double)(ways > 1 ? ways - 1 : 1) + 1e-4 * margins->trace;
}

fewcast_status fewcast_margins_measure(const fewcast_support *support, fewcast_arena *arena,
                                       fewcast_margins *out, fewcast_error *err) {
    *out = (fewcast_margins){
        .support = support,
        .offsets = fewcast_arena_take(arena, support->rows, sizeof(double)),
        .scatter = fewcast_arena_take_zeroed(arena, support->ways * support->ways, sizeof(double)),
    };
    if (!out->offsets || !out->scatter) return fewcast_out_of_memory(err);
    hold_out_shots(out);
    pool_classes(out);
    return FEWCAST_OK;
}

size_t fewcast_held_out_winner(const fewcast_margins *margins, size_t class_index, size_t shot) {
    const fewcast_support *support = margins->support;
    size_t winner = class_index;
    double worst = 0;
    for (size_t j = 0; j < support->ways; j++) {
        double margin = fewcast_held_out_margin(margins, shot, j);
        if (support->distances[class_index * support->ways + j] > 0 && margin < worst) {
            worst = margin;
            winner = j;
        }
    }
    return winner;
}
