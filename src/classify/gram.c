#include "classify/gram.h"

#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/memory.h"
#include "kernels/kernels.h"
#include "kernels/linalg.h"

/* The memory starts with a state for each pair of classes. */
enum { EMPTY, CLAIMED, FILLED };

static size_t state_bytes(const fewcast_pool *pool) {
    return fewcast_round_up(pool->classes * pool->classes * sizeof(atomic_uchar),
                            FEWCAST_ALIGNMENT);
}

static size_t padded_size(const fewcast_pool *pool, size_t class_index) {
    return fewcast_round_up(fewcast_pool_class_size(pool, class_index), FEWCAST_LANES);
}

size_t fewcast_gram_bytes(const fewcast_pool *pool) {
    size_t columns = 0;
    for (size_t c = 0; c < pool->classes; c++)
        columns += padded_size(pool, c);
    size_t bytes = 0;
    if (!fewcast_size_mul(pool->rows, columns * sizeof(float), &bytes) || bytes > SIZE_MAX / 2)
        return SIZE_MAX;
    return state_bytes(pool) + bytes;
}

void fewcast_gram_memory_init(const fewcast_pool *pool, void *memory) {
    memset(memory, EMPTY, state_bytes(pool));
}

bool fewcast_gram_open(fewcast_gram *gram, const fewcast_pool *pool, void *memory) {
    *gram = (fewcast_gram){pool, memory, fewcast_alloc(pool->classes + 1, sizeof(size_t))};
    for (size_t c = 0; gram->column_start && c < pool->classes; c++)
        gram->column_start[c + 1] = gram->column_start[c] + padded_size(pool, c);
    return gram->column_start;
}

void fewcast_gram_close(fewcast_gram *gram) {
    free(gram->column_start);
    *gram = (fewcast_gram){0};
}

static float *block_at(const fewcast_gram *gram, size_t row_class, size_t column_class) {
    const fewcast_pool *pool = gram->pool;
    float *blocks = (float *)((char *)gram->memory + state_bytes(pool));
    return blocks + pool->class_start[row_class] * gram->column_start[pool->classes] +
           fewcast_pool_class_size(pool, row_class) * gram->column_start[column_class];
}

const float *fewcast_gram_block(const fewcast_gram *gram, size_t row_class, size_t column_class) {
    return block_at(gram, row_class, column_class);
}

static void zero_padding(const fewcast_gram *gram, size_t row_class, size_t column_class) {
    float *block = block_at(gram, row_class, column_class);
    size_t stride = fewcast_gram_stride(gram, column_class);
    size_t columns = fewcast_pool_class_size(gram->pool, column_class);
    for (size_t i = 0; i < fewcast_pool_class_size(gram->pool, row_class); i++)
        memset(block + i * stride + columns, 0, (stride - columns) * sizeof *block);
}

static fewcast_rows rows_of(const fewcast_pool *pool, size_t class_index) {
    return (fewcast_rows){fewcast_pool_row(pool, pool->class_start[class_index]), pool->dimensions,
                          NULL, fewcast_pool_class_size(pool, class_index)};
}

static void compute_pair(const fewcast_gram *gram, size_t a, size_t b) {
    fewcast_rows left = rows_of(gram->pool, a);
    fewcast_rows right = rows_of(gram->pool, b);
    fewcast_products_both_ways(&left, &right, block_at(gram, a, b), fewcast_gram_stride(gram, b),
                               block_at(gram, b, a), fewcast_gram_stride(gram, a));
    zero_padding(gram, a, b);
    zero_padding(gram, b, a);
}

/* Returns whether the pair is filled, which it is not while another process works on it. */
static bool fill_pair(const fewcast_gram *gram, size_t a, size_t b) {
    atomic_uchar *state = (atomic_uchar *)gram->memory + a * gram->pool->classes + b;
    unsigned char seen = atomic_load(state);
    if (seen != EMPTY || !atomic_compare_exchange_strong(state, &seen, CLAIMED))
        return seen == FILLED;
    compute_pair(gram, a, b);
    atomic_store(state, FILLED);
    return true;
}

void fewcast_gram_fill(const fewcast_gram *gram, const fewcast_episode *episode) {
    const struct timespec pause = {0, 100000};
    for (;;) {
        bool filled = true;
        for (size_t a = 0; a < episode->ways; a++)
            for (size_t b = a; b < episode->ways; b++)
                filled = fill_pair(gram, episode->classes[a], episode->classes[b]) && filled;
        if (filled) return;
        nanosleep(&pause, NULL);
    }
}

void fewcast_row_lengths(const fewcast_pool *pool, float *lengths) {
    for (size_t row = 0; row < pool->rows; row++) {
        const float *values = fewcast_pool_row(pool, row);
        double norm = 0;
#pragma omp simd reduction(+ : norm)
        for (size_t j = 0; j < pool->dimensions; j++)
            norm += (double)values[j] * values[j];
        lengths[row] = (float)sqrt(norm);
    }
}
