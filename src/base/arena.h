/* Scratch memory taken and given back like a stack. An arena keeps what it has grown to, so the
 * tasks after the first allocate nothing. */
#ifndef FEWCAST_BASE_ARENA_H
#define FEWCAST_BASE_ARENA_H

#include <stdbool.h>
#include <stddef.h>

/* Starts as {0}. */
typedef struct fewcast_arena {
    struct fewcast_arena_chunk *current;
    struct fewcast_arena_chunk *spare;
    size_t used; /* bytes of `current` */
} fewcast_arena;

typedef struct fewcast_arena_mark {
    struct fewcast_arena_chunk *chunk;
    size_t used;
} fewcast_arena_mark;

/* Not zeroed, aligned to FEWCAST_ALIGNMENT; NULL when out of memory. */
void *fewcast_arena_take(fewcast_arena *arena, size_t count, size_t size);
void *fewcast_arena_take_zeroed(fewcast_arena *arena, size_t count, size_t size);
void *fewcast_arena_copy(fewcast_arena *arena, const void *bytes, size_t size);

static inline fewcast_arena_mark fewcast_arena_here(const fewcast_arena *arena) {
    return (fewcast_arena_mark){arena->current, arena->used};
}

/* Gives back everything taken since `mark`. */
void fewcast_arena_rewind(fewcast_arena *arena, fewcast_arena_mark mark);
void fewcast_arena_free(fewcast_arena *arena);

#endif
