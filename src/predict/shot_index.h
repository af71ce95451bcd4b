/* Tells whether a row of another pool, in the same coordinates, is one of the shots. */
#ifndef FEWCAST_PREDICT_SHOT_INDEX_H
#define FEWCAST_PREDICT_SHOT_INDEX_H

#include "base/arena.h"
#include "data/pool.h"

typedef struct fewcast_shot_index {
    uint64_t *hashes; /* sorted; NULL when out of memory */
    size_t count, dimensions;
} fewcast_shot_index;

/* With `by_class` a row must have the shot's class too. */
fewcast_shot_index fewcast_index_shots(const fewcast_pool *shots, bool by_class,
                                       fewcast_arena *arena);
/* `class_index` is 0 unless the index is by class. */
bool fewcast_is_shot(const fewcast_shot_index *index, const float *row, size_t class_index);

#endif
