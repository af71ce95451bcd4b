/* The products of all of a pool's rows with each other, computed a pair of classes at a time when
 * first needed. With them, true accuracy is additions. Processes may share the memory. */
#ifndef FEWCAST_CLASSIFY_GRAM_H
#define FEWCAST_CLASSIFY_GRAM_H

#include "data/episode.h"

typedef struct fewcast_gram {
    const fewcast_pool *pool;
    void *memory;
    size_t *column_start; /* classes + 1; each class's columns are padded for the kernels */
} fewcast_gram;

/* SIZE_MAX when it cannot be counted. */
size_t fewcast_gram_bytes(const fewcast_pool *pool);
/* One process calls this on the memory before any opens it. */
void fewcast_gram_memory_init(const fewcast_pool *pool, void *memory);

/* Borrows `memory`. False when out of memory. */
bool fewcast_gram_open(fewcast_gram *gram, const fewcast_pool *pool, void *memory);
void fewcast_gram_close(fewcast_gram *gram);

/* Makes sure of every pair of the episode's classes. */
void fewcast_gram_fill(const fewcast_gram *gram, const fewcast_episode *episode);

static inline size_t fewcast_gram_stride(const fewcast_gram *gram, size_t column_class) {
    return gram->column_start[column_class + 1] - gram->column_start[column_class];
}

/* A row for each row of `row_class`, with a column for each row of `column_class`. */
const float *fewcast_gram_block(const fewcast_gram *gram, size_t row_class, size_t column_class);

/* Writes each row's Euclidean length, which bounds the rounding of its products. */
void fewcast_row_lengths(const fewcast_pool *pool, float *lengths);

#endif
