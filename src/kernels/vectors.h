/* The kernels that are written by hand, once for every width. The including file defines `vector`,
 * WIDTH, the operations on them, TILE_VECTORS and the table's name. */
#ifndef FEWCAST_KERNELS_VECTORS_H
#define FEWCAST_KERNELS_VECTORS_H

#include <stdbool.h>

#include "kernels/lines.h"
#include "kernels/loops.h"
#include "kernels/products.h"

static inline vector upper_tail(vector x) {
    vector size = least(absolute(x), spread(TAIL_END));
    vector power = spread(TAIL_TERMS[0]);
#pragma GCC unroll 8
    for (size_t i = 1; i < TAIL_TERM_COUNT; i++)
        power = multiply_add(power, size, spread(TAIL_TERMS[i]));
    power *= power;
    power *= power;
    power *= power;
    return complement_where_negative(x, spread(0.5F) / (power * power));
}

static inline vector crossing(vector ahead, vector behind, bool two_sided) {
    if (!two_sided) return upper_tail(ahead);
    return least(upper_tail(ahead) + upper_tail(behind), spread(1));
}

/* Inlined for each value of `ahead`, so that the loop has no branch. */
__attribute__((always_inline)) static inline float
sum_over_lattice(const fewcast_few_limits *limits, const fewcast_lattice *lattice, size_t count,
                 size_t ahead) {
    vector sum = spread(0);
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i += WIDTH) {
        vector nearest[2] = {spread(0), spread(0)};
#pragma GCC unroll 4
        for (size_t j = 0; j < FEWCAST_FEW_BOUNDARIES; j++) {
            vector limit = spread(limits->offsets[j]);
#pragma GCC unroll 3
            for (size_t axis = 0; axis < 3; axis++)
                limit = subtract_product(limit, spread(limits->slopes[j][axis]),
                                         load(lattice->coordinates[axis] + i));
            nearest[j >= ahead] = j == 0 || j == ahead ? limit : least(nearest[j >= ahead], limit);
        }
        sum = multiply_add(crossing(nearest[0], nearest[1], ahead < FEWCAST_FEW_BOUNDARIES),
                           load(lattice->weights + i), sum);
    }
    return total(sum);
}

static float lattice_crossings(const fewcast_few_limits *limits, const fewcast_lattice *lattice,
                               size_t count) {
    switch (limits->ahead) {
    case 1:
        return sum_over_lattice(limits, lattice, count, 1);
    case 2:
        return sum_over_lattice(limits, lattice, count, 2);
    case 3:
        return sum_over_lattice(limits, lattice, count, 3);
    default:
        return sum_over_lattice(limits, lattice, count, FEWCAST_FEW_BOUNDARIES);
    }
}

enum { BATCH_VECTORS = FEWCAST_BATCH / WIDTH };

static inline void find_nearest(const float *offsets, const float *drifts, size_t first, size_t end,
                                vector nearest[BATCH_VECTORS]) {
    for (size_t v = 0; v < BATCH_VECTORS; v++)
        nearest[v] = spread(TAIL_END);
    for (size_t j = first; j < end; j++) {
        vector offset = spread(offsets[j]);
#pragma GCC unroll 16
        for (size_t v = 0; v < BATCH_VECTORS; v++)
            nearest[v] = least(nearest[v], offset - load(drifts + j * FEWCAST_BATCH + v * WIDTH));
    }
}

static void drawn_crossings(const float *offsets, const float *drifts, size_t limits, size_t ahead,
                            double sums[2]) {
    vector nearest_ahead[BATCH_VECTORS];
    vector nearest_behind[BATCH_VECTORS];
    find_nearest(offsets, drifts, 0, ahead, nearest_ahead);
    find_nearest(offsets, drifts, ahead, limits, nearest_behind);
    vector sum = spread(0);
    vector squares = spread(0);
    for (size_t v = 0; v < BATCH_VECTORS; v++) {
        vector probability = crossing(nearest_ahead[v], nearest_behind[v], ahead < limits);
        sum += probability;
        squares = multiply_add(probability, probability, squares);
    }
    sums[0] += total(sum);
    sums[1] += total(squares);
}

/* One class at a time: a single stream from memory, with the next step's row fetched behind it. */
static inline vector advance(const float *addition, const float *upcoming, float *sums, size_t i) {
    if (i % FEWCAST_LANES == 0) __builtin_prefetch(upcoming + i, 0, 2);
    vector sum = load(sums + i) + load(addition + i);
    store(sums + i, sum);
    return sum;
}

static fewcast_verdicts score(const fewcast_scoring *scoring, float *margins) {
    const size_t count = scoring->count;
    bool first = true;
    for (size_t c = 0; c < scoring->ways; c++) {
        if (c == scoring->own) continue;
        const float *addition = scoring->additions[c];
        const float *upcoming = scoring->upcoming[c];
        float *sums = scoring->sums + c * count;
        vector weight = spread(scoring->weights[c]);
        vector level = spread(scoring->levels[c]);
        for (size_t i = 0; i < count; i += WIDTH) {
            vector lead = subtract_product(level, advance(addition, upcoming, sums, i), weight);
            store(margins + i, first ? lead : least(load(margins + i), lead));
        }
        first = false;
    }
    const float *addition = scoring->additions[scoring->own];
    const float *upcoming = scoring->upcoming[scoring->own];
    float *sums = scoring->sums + scoring->own * count;
    vector weight = spread(scoring->weights[scoring->own]);
    vector level = spread(scoring->levels[scoring->own]);
    vector tolerance = spread(scoring->tolerance);
    uint32_t right = 0;
    uint32_t wrong = 0;
    for (size_t i = 0; i < count; i += WIDTH) {
        vector margin =
            multiply_add(advance(addition, upcoming, sums, i), weight, load(margins + i) - level);
        store(margins + i, margin);
        right += count_above(margin, tolerance);
        wrong += count_above(-tolerance, margin);
    }
    return (fewcast_verdicts){right, (uint32_t)count - right - wrong};
}

/* The target is written row after row, since it is the colder of the two. */
static void transpose(const float *from, size_t from_stride, size_t rows, size_t columns, float *to,
                      size_t to_stride) {
    size_t whole_rows = rows / SQUARE * SQUARE;
    size_t whole_columns = columns / SQUARE * SQUARE;
    for (size_t j = 0; j < whole_columns; j += SQUARE)
        for (size_t i = 0; i < whole_rows; i += SQUARE) {
            const float *square[SQUARE];
            for (size_t k = 0; k < SQUARE; k++)
                square[k] = from + (i + k) * from_stride;
            transpose_square(square, j, to + j * to_stride + i, to_stride);
        }
    transpose_plainly(from + whole_rows * from_stride, from_stride, rows - whole_rows, columns,
                      to + whole_rows, to_stride);
    transpose_plainly(from + whole_columns, from_stride, whole_rows, columns - whole_columns,
                      to + whole_columns * to_stride, to_stride);
}

const fewcast_kernels KERNELS = {
    .name = KERNELS_NAME,
    .normals = make_normals,
    .lattice = make_lattice,
    .aim_lines = aim_lines,
    .lattice_crossings = lattice_crossings,
    .drawn_crossings = drawn_crossings,
    .multiply = multiply,
    .score = score,
    .add_row = add_row,
    .gather = gather,
    .add_widened = add_widened,
    .raise_best = raise_best,
    .transpose = transpose,
};

#endif
