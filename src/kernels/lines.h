/* Aims the lines of several small cells at once; numerics/orthant.h says how and why. Every
 * innermost loop runs over the lanes. Each instruction set compiles its own copy. */
#ifndef FEWCAST_KERNELS_LINES_H
#define FEWCAST_KERNELS_LINES_H

#include <math.h>

#include "kernels/kernels.h"

enum { FEW = FEWCAST_FEW_BOUNDARIES, CELLS = FEWCAST_CELLS };
typedef double lanes[CELLS];

/* A candidate must win by this factor, so that rounding never breaks a tie. The last two pivots
 * always tie. */
static const double CLEARLY = 1 + 1e-6;

/* Of the eight signed sums with a first sign of +, each lane takes the longest. */
static inline void aim_at_longest_sum(lanes (*restrict correlations)[FEW],
                                      lanes *restrict cosines) {
    lanes signs[FEW];
    lanes longest;
    for (size_t l = 0; l < CELLS; l++) {
        signs[0][l] = signs[1][l] = signs[2][l] = signs[3][l] = 1;
        longest[l] = -FEW * FEW;
    }
#pragma GCC unroll 8
    for (unsigned pattern = 0; pattern < 8; pattern++) {
        double a = pattern & 1U ? -1 : 1;
        double b = pattern & 2U ? -1 : 1;
        double c = pattern & 4U ? -1 : 1;
#pragma omp simd
        for (size_t l = 0; l < CELLS; l++) {
            double across = a * correlations[1][0][l] + b * correlations[2][0][l] +
                            c * correlations[3][0][l] + a * b * correlations[2][1][l] +
                            a * c * correlations[3][1][l] + b * c * correlations[3][2][l];
            double length = FEW + 2 * across;
            signs[1][l] = length > CLEARLY * longest[l] ? a : signs[1][l];
            signs[2][l] = length > CLEARLY * longest[l] ? b : signs[2][l];
            signs[3][l] = length > CLEARLY * longest[l] ? c : signs[3][l];
            longest[l] = length > CLEARLY * longest[l] ? length : longest[l];
        }
    }
#pragma omp simd
    for (size_t l = 0; l < CELLS; l++)
        longest[l] = 1 / sqrt(longest[l]);
    for (size_t i = 0; i < FEW; i++)
#pragma omp simd
        for (size_t l = 0; l < CELLS; l++)
            cosines[i][l] =
                (correlations[i][0][l] + correlations[i][1][l] * signs[1][l] +
                 correlations[i][2][l] * signs[2][l] + correlations[i][3][l] * signs[3][l]) *
                longest[l];
}

/* Takes `direction` x `direction`' off the matrix. */
static inline void deflate(lanes (*restrict matrix)[FEW], lanes *restrict direction) {
    for (size_t i = 0; i < FEW; i++)
        for (size_t j = 0; j < FEW; j++)
#pragma omp simd
            for (size_t l = 0; l < CELLS; l++)
                matrix[i][j][l] -= direction[i][l] * direction[j][l];
}

/* One step of pivoted Cholesky; a matrix that is used up gives zeros. */
static inline void take_largest_axis(lanes (*restrict matrix)[FEW], lanes *restrict axis) {
    lanes pivot;
    for (size_t l = 0; l < CELLS; l++) {
        pivot[l] = 1e-12;
        axis[0][l] = axis[1][l] = axis[2][l] = axis[3][l] = 0;
    }
    for (size_t j = 0; j < FEW; j++) {
        for (size_t i = 0; i < FEW; i++) {
#pragma omp simd
            for (size_t l = 0; l < CELLS; l++) {
                double offered = matrix[j][i][l];
                double held = axis[i][l];
                axis[i][l] = matrix[j][j][l] > CLEARLY * pivot[l] ? offered : held;
            }
        }
#pragma omp simd
        for (size_t l = 0; l < CELLS; l++)
            pivot[l] = matrix[j][j][l] > CLEARLY * pivot[l] ? matrix[j][j][l] : pivot[l];
    }
#pragma omp simd
    for (size_t l = 0; l < CELLS; l++)
        pivot[l] = 1 / sqrt(pivot[l]);
    for (size_t i = 0; i < FEW; i++)
#pragma omp simd
        for (size_t l = 0; l < CELLS; l++)
            axis[i][l] *= pivot[l];
}

static void aim_lines(const fewcast_cells *restrict cells, fewcast_lines *restrict out) {
    _Alignas(64) lanes matrix[FEW][FEW];
    lanes inverses[FEW];
    for (size_t i = 0; i < FEW; i++)
#pragma omp simd
        for (size_t l = 0; l < CELLS; l++)
            inverses[i][l] = 1 / sqrt(cells->covariances[i][i][l]);
    for (size_t i = 0; i < FEW; i++)
        for (size_t j = 0; j < FEW; j++)
#pragma omp simd
            for (size_t l = 0; l < CELLS; l++)
                matrix[i][j][l] = cells->covariances[i][j][l] * inverses[i][l] * inverses[j][l];
    aim_at_longest_sum(matrix, out->cosines);

    for (size_t l = 0; l < CELLS; l++)
        out->nearest[l] = out->shallowest[l] = INFINITY;
    for (size_t i = 0; i < FEW; i++)
#pragma omp simd
        for (size_t l = 0; l < CELLS; l++) {
            double distance = cells->gaps[i][l] * inverses[i][l];
            double cosine = fabs(out->cosines[i][l]);
            inverses[i][l] = 1 / cosine;
            out->offsets[i][l] = distance * inverses[i][l];
            out->nearest[l] = distance < out->nearest[l] ? distance : out->nearest[l];
            out->shallowest[l] = cosine < out->shallowest[l] ? cosine : out->shallowest[l];
        }
    out->two_sided = 0;
    for (unsigned l = 0; l < CELLS; l++)
        out->two_sided |= (unsigned)((out->cosines[1][l] < 0) | (out->cosines[2][l] < 0) |
                                     (out->cosines[3][l] < 0))
                          << l;
    lanes axes[FEW - 1][FEW];
    for (size_t t = 0; t < FEW - 1; t++) {
        deflate(matrix, t == 0 ? out->cosines : axes[t - 1]);
        take_largest_axis(matrix, axes[t]);
        for (size_t i = 0; i < FEW; i++)
#pragma omp simd
            for (size_t l = 0; l < CELLS; l++)
                out->slopes[i][t][l] = (float)(axes[t][i][l] * inverses[i][l]);
    }
}

#endif
