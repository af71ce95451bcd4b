#include "estimate/unlabelled/batch.h"

#include "base/memory.h"
#include "base/random.h"

size_t fewcast_row_batches(const fewcast_row_list *all) {
    return fewcast_max((all->count + FEWCAST_BATCH_ROWS - 1) / FEWCAST_BATCH_ROWS, 1);
}

/* The list is cut into as many runs as a batch has rows, and each batch takes the next row of every
 * run. Runs start at random rows, so that classes which take turns in the list all get in. */
bool fewcast_row_batch_take(const fewcast_row_list *all, size_t number, fewcast_arena *arena,
                            fewcast_row_batch *out) {
    size_t count = fewcast_min(all->count, FEWCAST_BATCH_ROWS);
    uint32_t *rows = fewcast_arena_take(arena, count, sizeof *rows);
    uint32_t *places = fewcast_arena_take(arena, count, sizeof *places);
    if (!rows || !places) return false;
    fewcast_stream stream = fewcast_stream_of_seed(0);
    for (size_t run = 0; run < count; run++) {
        size_t first = run * all->count / count, length = (run + 1) * all->count / count - first;
        size_t start = length > 1 ? fewcast_stream_below(&stream, (uint32_t)length) : 0;
        places[run] = (uint32_t)(first + (start + number) % length);
        rows[run] = all->rows[places[run]];
    }
    *out = (fewcast_row_batch){{all->vectors, rows, count}, places};
    return true;
}
