/* Kernels in double precision for fitting and applying classifiers. Each instruction set compiles
 * its own copy, on the vectors of kernels/steps.h. */
#ifndef FEWCAST_KERNELS_FITTING_H
#define FEWCAST_KERNELS_FITTING_H

#include <stdbool.h>
#include <string.h>

#include "kernels/steps.h"

static inline doubles load_doubles(const double *from) {
    doubles value;
    memcpy(&value, from, sizeof value);
    return value;
}

static inline doubles load_widened(const float *from) {
    double values[DOUBLES];
    for (size_t i = 0; i < DOUBLES; i++)
        values[i] = from[i];
    return load_doubles(values);
}

static inline void store_doubles(double *to, doubles value) {
    memcpy(to, &value, sizeof value);
}

static inline double add_lanes(doubles value) {
    double sum = 0;
    for (size_t i = 0; i < DOUBLES; i++)
        sum += value[i];
    return sum;
}

static double dot(const double *a, const double *b, size_t count) {
    /* Several sums, so that none waits for the last addition. */
    enum { SUMS = 4 };
    doubles sums[SUMS] = {{0}};
    size_t i = 0;
    for (; i + SUMS * DOUBLES <= count; i += SUMS * DOUBLES)
#pragma GCC unroll 4
        for (size_t v = 0; v < SUMS; v++)
            sums[v] += load_doubles(a + i + v * DOUBLES) * load_doubles(b + i + v * DOUBLES);
    for (; i + DOUBLES <= count; i += DOUBLES)
        sums[0] += load_doubles(a + i) * load_doubles(b + i);
    double sum = add_lanes((sums[0] + sums[1]) + (sums[2] + sums[3]));
    for (; i < count; i++)
        sum += a[i] * b[i];
    return sum;
}

static void add_scaled(double weight, const double *restrict values, size_t count,
                       double *restrict sums) {
    for (size_t i = 0; i < count; i++)
        sums[i] += weight * values[i];
}

static void widen(const float *restrict row, const double *restrict origin, size_t count,
                  double *restrict out) {
    for (size_t i = 0; i < count; i++)
        out[i] = row[i] - origin[i];
}

enum { SUMS_A_TILE = 5, VECTORS_A_SUM = (int)DOUBLES < (int)FEWCAST_CELLS ? 2 : 1 };

/* Inlined for each height and kind of rows, so that the sums stay in registers. */
__attribute__((always_inline)) static inline void
combine_tile(const fewcast_combination *job, size_t first, size_t height, bool narrow) {
    const double *weights = job->weights + first * job->weights_stride;
    size_t count = job->count;
    for (size_t at = 0; at < count; at += VECTORS_A_SUM * DOUBLES) {
        doubles sums[SUMS_A_TILE][VECTORS_A_SUM] = {{{0}}};
        for (size_t t = 0; t < job->terms; t++) {
            doubles row[VECTORS_A_SUM];
#pragma GCC unroll 2
            for (size_t v = 0; v < VECTORS_A_SUM; v++)
                row[v] = narrow ? load_widened(job->narrow_rows[t] + at + v * DOUBLES)
                                : load_doubles(job->rows + t * count + at + v * DOUBLES);
#pragma GCC unroll 16
            for (size_t i = 0; i < height * VECTORS_A_SUM; i++)
                sums[i / VECTORS_A_SUM][i % VECTORS_A_SUM] +=
                    weights[i / VECTORS_A_SUM * job->weights_stride + t] * row[i % VECTORS_A_SUM];
        }
#pragma GCC unroll 16
        for (size_t i = 0; i < height * VECTORS_A_SUM; i++)
            store_doubles(job->out + (first + i / VECTORS_A_SUM) * count + at +
                              i % VECTORS_A_SUM * DOUBLES,
                          sums[i / VECTORS_A_SUM][i % VECTORS_A_SUM]);
    }
}

__attribute__((always_inline)) static inline void combine_kind(const fewcast_combination *job,
                                                               bool narrow) {
    size_t first = 0;
    for (; first + SUMS_A_TILE <= job->sums; first += SUMS_A_TILE)
        combine_tile(job, first, SUMS_A_TILE, narrow);
    for (; first + 2 <= job->sums; first += 2)
        combine_tile(job, first, 2, narrow);
    if (first < job->sums) combine_tile(job, first, 1, narrow);
}

static void combine(const fewcast_combination *job) {
    if (job->rows)
        combine_kind(job, false);
    else
        combine_kind(job, true);
}

/* exp(x) for x <= 0, within 1e-11 of its size, by Taylor's series about a multiple of log 2. It
 * stops falling at -300, so that products of two values stay normal numbers. */
static inline doubles exponential(doubles x) {
    typedef uint64_t words __attribute__((vector_size(sizeof(doubles))));
    const double shift = 0x1.8p52; /* leaves the nearest whole number in the lowest bits */
    x = either(x > -300, x, (doubles){0} - 300);
    doubles shifted = x * 1.4426950408889634 + shift;
    doubles r = x - (shifted - shift) * 0.6931471805599453;
    doubles square = r * r;
    doubles fourth = square * square;
    doubles low = (1 + r) + square * (1.0 / 2 + r * (1.0 / 6));
    doubles middle = (1.0 / 24 + r * (1.0 / 120)) + square * (1.0 / 720 + r * (1.0 / 5040));
    doubles high = 1.0 / 40320 + r * (1.0 / 362880);
    return (low + fourth * (middle + fourth * high)) * (doubles)(((words)shifted + 1023) << 52);
}

/* The own class's residual is the others' sum, since p - 1 would cancel. For the same reason
 * 1 - sum p^2 is summed as twice the products of pairs. */
static void softmax(const fewcast_softmax_rows *job, double step, double derivatives[2]) {
    const fewcast_softmax_rows rows = *job;
    size_t end = rows.ways * rows.count;
    doubles slope = {0};
    doubles bend = {0};
    for (size_t first = 0; first < rows.count; first += DOUBLES) {
        doubles top = {0};
        for (size_t at = first; at < end; at += rows.count) {
            doubles margin =
                load_doubles(rows.margins + at) + step * load_doubles(rows.changes + at);
            top = either(margin > top, margin, top);
            store_doubles(rows.residuals + at, margin);
        }
        doubles total = {0};
        doubles others = {0};
        doubles pairs = {0};
        doubles mean = {0};
        doubles square = {0};
        doubles to_own = load_doubles(rows.classes + first);
        for (size_t at = first; at < end; at += rows.count, to_own -= 1) {
            doubles change = load_doubles(rows.changes + at);
            doubles term = exponential(load_doubles(rows.residuals + at) - top);
            pairs += term * total;
            total += term;
            others += where(to_own != 0, term);
            mean += term * change;
            square += term * change * change;
            store_doubles(rows.residuals + at, term);
        }
        doubles inverse = 1 / total;
        doubles weight = load_doubles(rows.costs + first) * inverse;
        slope += weight * mean;
        bend += weight * (square - mean * mean * inverse);
        store_doubles(rows.curvatures + first,
                      weight * pairs * inverse * (2 / (double)(rows.ways - 1)));
        to_own = load_doubles(rows.classes + first);
        for (size_t at = first; at < end; at += rows.count, to_own -= 1)
            store_doubles(rows.residuals + at,
                          weight * either(to_own == 0, -others, load_doubles(rows.residuals + at)));
    }
    derivatives[0] = add_lanes(slope);
    derivatives[1] = add_lanes(bend);
}

#endif
