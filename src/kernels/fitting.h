/* Kernels for fitting and applying linear classifiers. Each instruction set compiles its own copy.
 */
#ifndef FEWCAST_KERNELS_FITTING_H
#define FEWCAST_KERNELS_FITTING_H

#include <string.h>

#include "kernels/kernels.h"

/* The rows of a softmax regression, at `margins` + step x `changes`. Both are ways x count, and are
 * taken less the row's own class. */
typedef struct fewcast_softmax_rows {
    size_t ways, count;
    const double *margins, *changes;
    const double *classes, *costs; /* a row: its own class, and the weight of its loss */
    double *residuals;             /* ways x count: the loss's derivative by each logit */
    double *curvatures;            /* a row: the trace of its second derivative */
} fewcast_softmax_rows;

/* exp(x) for x <= 0, within 1e-11 of its size. It stops falling at -300, so that products of two
 * values stay normal numbers. */
static inline double exponential(double x) {
    const double shift = 0x1.8p52; /* leaves the nearest whole number in the lowest bits */
    x = x > -300 ? x : -300;
    double shifted = x * 1.4426950408889634 + shift;
    double rest = x - (shifted - shift) * 0.6931471805599453;
    double sum = 1.0 / 362880;
    static const double terms[] = {1.0 / 40320, 1.0 / 5040, 1.0 / 720, 1.0 / 120, 1.0 / 24,
                                   1.0 / 6,     0.5,        1,         1};
#pragma GCC unroll 9
    for (size_t i = 0; i < 9; i++)
        sum = sum * rest + terms[i];
    uint64_t bits = 0;
    memcpy(&bits, &shifted, sizeof bits);
    bits = (bits + 1023) << 52U;
    double power = 0;
    memcpy(&power, &bits, sizeof power);
    return sum * power;
}

#define EACH_CELL(i) _Pragma("omp simd") for (size_t i = 0; i < FEWCAST_CELLS; i++)

static inline void softmax(const fewcast_softmax_rows *rows, double step, double derivatives[2]) {
    size_t count = rows->count;
    double slope[FEWCAST_CELLS] = {0};
    double bend[FEWCAST_CELLS] = {0};
    for (size_t first = 0; first < count; first += FEWCAST_CELLS) {
        const double *margins = rows->margins + first;
        const double *changes = rows->changes + first;
        const double *classes = rows->classes + first;
        double *residuals = rows->residuals + first;
        double top[FEWCAST_CELLS] = {0};
        double total[FEWCAST_CELLS] = {0};
        double others[FEWCAST_CELLS] = {0};
        double pairs[FEWCAST_CELLS] = {0};
        double mean[FEWCAST_CELLS] = {0};
        double square[FEWCAST_CELLS] = {0};
        for (size_t c = 0; c < rows->ways; c++)
            EACH_CELL(i) {
                double margin = margins[c * count + i] + step * changes[c * count + i];
                top[i] = margin > top[i] ? margin : top[i];
            }
        for (size_t c = 0; c < rows->ways; c++)
            EACH_CELL(i) {
                double change = changes[c * count + i];
                double term = exponential(margins[c * count + i] + step * change - top[i]);
                pairs[i] += term * total[i];
                total[i] += term;
                others[i] += classes[i] == (double)c ? 0 : term;
                mean[i] += term * change;
                square[i] += term * change * change;
                residuals[c * count + i] = term;
            }
        EACH_CELL(i) {
            double inverse = 1 / total[i];
            total[i] = rows->costs[first + i] * inverse;
            slope[i] += total[i] * mean[i];
            bend[i] += total[i] * (square[i] - mean[i] * mean[i] * inverse);
            rows->curvatures[first + i] = 2 * total[i] * pairs[i] * inverse;
        }
        for (size_t c = 0; c < rows->ways; c++)
            EACH_CELL(i) {
                double term = residuals[c * count + i];
                residuals[c * count + i] = total[i] * (classes[i] == (double)c ? -others[i] : term);
            }
    }
    derivatives[0] = derivatives[1] = 0;
    for (size_t i = 0; i < FEWCAST_CELLS; i++) {
        derivatives[0] += slope[i];
        derivatives[1] += bend[i];
    }
}

static inline void combine_floats(const double *weights, size_t sums, const float *const *rows,
                                  size_t terms, size_t count, double *out) {
    memset(out, 0, sums * count * sizeof *out);
    for (size_t s = 0; s < sums; s++)
        for (size_t t = 0; t < terms; t++)
#pragma omp simd
            for (size_t i = 0; i < count; i++)
                out[s * count + i] += weights[s * terms + t] * rows[t][i];
}

#endif
