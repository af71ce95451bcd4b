/* One pass over the shots of a few classes, for several nested supports at once. Each instruction
 * set compiles its own copy, having defined DOUBLES as the number that its vectors hold. */
#ifndef FEWCAST_KERNELS_STEPS_H
#define FEWCAST_KERNELS_STEPS_H

#include <math.h>
#include <string.h>

#include "kernels/kernels.h"

typedef double doubles __attribute__((vector_size(DOUBLES * sizeof(double)), may_alias));
typedef int64_t choices __attribute__((vector_size(DOUBLES * sizeof(double))));

/* The steps of one vector, and where they lie among the lanes. */
typedef struct {
    doubles shots, inverse;
    const fewcast_nested_shots *nested;
    size_t lane, fewest, most;
    fewcast_shot_sums *out;
} step_run;

static inline doubles where(choices chosen, doubles value) {
    return (doubles)(chosen & (choices)value);
}

static inline doubles either(choices chosen, doubles first, doubles second) {
    return (doubles)((chosen & (choices)first) | (~chosen & (choices)second));
}

static inline doubles *part_of(const step_run *run, double *all_lanes) {
    return (doubles *)(all_lanes + run->lane);
}

static inline const float *shot_row(const fewcast_nested_shots *nested, size_t c, size_t shot) {
    return nested->gram + (nested->start[c] + shot) * nested->start[nested->ways];
}

/* The products of a shot with the means of `count` classes from `first` on. */
__attribute__((always_inline)) static inline void times_means(const step_run *run, size_t own,
                                                              size_t shot, size_t first,
                                                              size_t count, doubles *products) {
    const fewcast_nested_shots *nested = run->nested;
    const float *row = shot_row(nested, own, shot);
    const double *sums = nested->sums + nested->start[own] + shot;
    doubles found[FEWCAST_FEW_WAYS];
#pragma GCC unroll 5
    for (size_t c = 0; c < count; c++)
        found[c] = (doubles){0} + sums[(first + c) * nested->start[nested->ways]];
    doubles left = run->shots - (double)run->fewest;
    for (size_t j = run->fewest; j < run->most; j++, left -= 1) {
        doubles counted = where(left > 0, (doubles){0} + 1);
#pragma GCC unroll 5
        for (size_t c = 0; c < count; c++)
            found[c] += counted * (double)row[nested->start[first + c] + j];
    }
#pragma GCC unroll 5
    for (size_t c = 0; c < count; c++)
        products[c] = found[c] * run->inverse;
}

/* Half the squared norm of the class's mean. */
static inline doubles level_of_mean(const step_run *run, size_t c) {
    doubles sum = {0};
    for (size_t shot = 0; shot < run->most; shot++) {
        doubles product;
        times_means(run, c, shot, c, 1, &product);
        sum += where(run->shots > (double)shot, product);
    }
    return sum * run->inverse / 2;
}

__attribute__((always_inline)) static inline void add_moments(const step_run *run, size_t ways,
                                                              size_t own, choices present,
                                                              const doubles *products) {
    doubles along[FEWCAST_FEW_BOUNDARIES];
#pragma GCC unroll 5
    for (size_t c = 0; c < ways; c++)
        *part_of(run, run->out->products[own][c]) += where(present, products[c]);
#pragma GCC unroll 4
    for (size_t a = 0; a + 1 < ways; a++) {
        along[a] = where(present, products[a + 1] - products[0]);
#pragma GCC unroll 4
        for (size_t b = 0; b <= a; b++)
            *part_of(run, run->out->squares[own][a][b]) += along[a] * along[b];
    }
}

/* Nearest class mean's leave-one-out. Without its shot x, a mean is m + (m - x) / (k - 1). */
__attribute__((always_inline)) static inline void
count_fold(const step_run *run, size_t ways, size_t fold, doubles of_shot, const doubles *levels,
           doubles (*products)[FEWCAST_FEW_WAYS]) {
    const fewcast_nested_shots *nested = run->nested;
    choices present = run->shots > (double)fold;
    doubles of_mean = 1 + of_shot;
    doubles *largest = part_of(run, run->out->largest_norm);
    doubles *closest = part_of(run, run->out->closest);
    doubles held[FEWCAST_FEW_WAYS];
#pragma GCC unroll 5
    for (size_t c = 0; c < ways; c++) {
        doubles norm =
            where(present, (doubles){0} + shot_row(nested, c, fold)[nested->start[c] + fold]);
        *part_of(run, run->out->norms[c]) += norm;
        *largest = either(norm > *largest, norm, *largest);
        held[c] = of_mean * (of_mean * levels[c] - of_shot * products[c][c]) +
                  of_shot * of_shot * norm / 2;
    }
#pragma GCC unroll 5
    for (size_t own = 0; own < ways; own++) {
        const float *row = shot_row(nested, own, fold) + fold;
        doubles scores[FEWCAST_FEW_WAYS];
        doubles best = (doubles){0} - INFINITY;
#pragma GCC unroll 5
        for (size_t c = 0; c < ways; c++) {
            scores[c] = of_mean * products[own][c] - of_shot * row[nested->start[c]] - held[c];
            if (c != own) best = either(scores[c] > best, scores[c], best);
        }
        doubles margin = scores[own] - best;
        doubles size = either(margin > 0, margin, -margin);
        *part_of(run, run->out->right[own]) += where(present & (margin > 0), (doubles){0} + 1);
        *closest = either(present & (size < *closest), size, *closest);
    }
}

/* Inlined for each number of classes. */
__attribute__((always_inline)) static inline void sum_run(const step_run *run, size_t ways) {
    doubles levels[FEWCAST_FEW_WAYS];
    for (size_t c = 0; c < ways; c++)
        levels[c] = level_of_mean(run, c);
    doubles of_shot = 1 / (run->shots - 1);
    *part_of(run, run->out->closest) += INFINITY;
    for (size_t shot = 0; shot < run->most; shot++) {
        doubles products[FEWCAST_FEW_WAYS][FEWCAST_FEW_WAYS];
        for (size_t own = 0; own < ways; own++) {
            times_means(run, own, shot, 0, ways, products[own]);
            add_moments(run, ways, own, run->shots > (double)shot, products[own]);
        }
        count_fold(run, ways, shot, of_shot, levels, products);
    }
}

static void sum_shots(const fewcast_nested_shots *nested, fewcast_shot_sums *out) {
    memset(out, 0, sizeof *out);
    for (size_t lane = 0; lane < FEWCAST_CELLS; lane += DOUBLES) {
        step_run run = {.nested = nested,
                        .lane = lane,
                        .fewest = nested->shots[0],
                        .most = nested->shots[lane + DOUBLES - 1],
                        .out = out};
        double shots[DOUBLES];
        for (size_t l = 0; l < DOUBLES; l++)
            shots[l] = nested->shots[lane + l];
        memcpy(&run.shots, shots, sizeof shots);
        run.inverse = 1 / run.shots;
        if (nested->ways == 2) sum_run(&run, 2);
        if (nested->ways == 3) sum_run(&run, 3);
        if (nested->ways == 4) sum_run(&run, 4);
        if (nested->ways == FEWCAST_FEW_WAYS) sum_run(&run, FEWCAST_FEW_WAYS);
    }
}

#endif
