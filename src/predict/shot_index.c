#include "predict/shot_index.h"

#include <stdlib.h>
#include <xxhash.h>

static int compare_hashes(const void *a, const void *b) {
    uint64_t left = *(const uint64_t *)a;
    uint64_t right = *(const uint64_t *)b;
    return (left > right) - (left < right);
}

static uint64_t row_hash(const fewcast_shot_index *index, const float *row, size_t class_index) {
    return XXH3_64bits_withSeed(row, index->dimensions * sizeof *row, class_index);
}

fewcast_shot_index fewcast_index_shots(const fewcast_pool *shots, bool by_class,
                                       fewcast_arena *arena) {
    fewcast_shot_index index = {fewcast_arena_take(arena, shots->rows, sizeof(uint64_t)),
                                shots->rows, shots->dimensions};
    if (!index.hashes) return index;
    for (size_t row = 0; row < shots->rows; row++)
        index.hashes[row] = row_hash(&index, fewcast_pool_row(shots, row),
                                     by_class ? fewcast_pool_class_of(shots, row) : 0);
    qsort(index.hashes, index.count, sizeof *index.hashes, compare_hashes);
    return index;
}

bool fewcast_is_shot(const fewcast_shot_index *index, const float *row, size_t class_index) {
    uint64_t hash = row_hash(index, row, class_index);
    return bsearch(&hash, index->hashes, index->count, sizeof hash, compare_hashes) != NULL;
}
