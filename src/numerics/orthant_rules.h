/* The two rules behind fewcast_orthant. Both integrate exactly along one line and at random across
 * it. The line follows a signed sum of the unit normals that no single change of sign lengthens:
 * by Bang's lemma it meets every boundary at a real angle, however singular the covariance, so the
 * integrand left has no steps. */
#ifndef FEWCAST_NUMERICS_ORTHANT_RULES_H
#define FEWCAST_NUMERICS_ORTHANT_RULES_H

#include "numerics/orthant.h"

/* A boundary this many deviations away is crossed once in 10^11 draws. */
#define FEWCAST_OUT_OF_REACH 6.7

/* An offset, kept where single precision is safe; a limit this far out is as good as infinite. */
static inline float fewcast_narrow_offset(double offset) {
    const double far = 1e9;
    return (float)(offset > far ? far : offset < -far ? -far : offset);
}

/* Any number of boundaries, with as many plain draws as the precision needs. Spreads are
 * positive. */
fewcast_status fewcast_orthant_by_draws(fewcast_integrator *integrator, size_t class_index,
                                        const fewcast_boundaries *boundaries, const double *spreads,
                                        size_t spread_count, double *probabilities,
                                        fewcast_arena *arena, fewcast_error *err);

/* Pivoted Cholesky of the semi-definite n x n `matrix`, which is spoilt. Writes up to `most` rows
 * of n to `factor`, such that factor' factor is the matrix but for pivots below `floor`, and
 * returns how many. */
static inline size_t fewcast_low_rank_factor(size_t n, double *matrix, size_t most, double floor,
                                             double *factor) {
    for (size_t rank = 0; rank < most; rank++) {
        size_t pivot = 0;
        for (size_t i = 1; i < n; i++)
            pivot = matrix[i * n + i] > matrix[pivot * n + pivot] ? i : pivot;
        if (!(matrix[pivot * n + pivot] > floor)) return rank;
        double inverse = 1 / __builtin_sqrt(matrix[pivot * n + pivot]);
        double *row = factor + rank * n;
        for (size_t i = 0; i < n; i++)
            row[i] = matrix[pivot * n + i] * inverse;
        for (size_t i = 0; i < n; i++)
            for (size_t j = 0; j < n; j++)
                matrix[i * n + j] -= row[i] * row[j];
    }
    return most;
}

#endif
