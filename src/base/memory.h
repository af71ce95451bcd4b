/* Checked sizes and allocation. Everything fewcast allocates comes from here, so that tests can
 * fail each allocation in turn. Release with free(). NULL always means failure, for size 0 too. */
#ifndef FEWCAST_BASE_MEMORY_H
#define FEWCAST_BASE_MEMORY_H

#include <stdbool.h>
#include <stddef.h>

/* BLAS rounds differently with the alignment of its operands, so they all get the same. */
enum { FEWCAST_ALIGNMENT = 64, FEWCAST_HUGE_PAGE = 2 << 20 };

/* False when the product overflows. */
static inline bool fewcast_size_mul(size_t a, size_t b, size_t *product) {
    return !__builtin_mul_overflow(a, b, product);
}

static inline size_t fewcast_min(size_t a, size_t b) {
    return a < b ? a : b;
}

static inline size_t fewcast_max(size_t a, size_t b) {
    return a > b ? a : b;
}

static inline size_t fewcast_round_up(size_t value, size_t multiple) {
    return (value + multiple - 1) / multiple * multiple;
}

/* Zeroed. */
void *fewcast_alloc(size_t count, size_t size);
/* Not zeroed; aligned to FEWCAST_ALIGNMENT, and on huge pages when large. */
void *fewcast_alloc_aligned(size_t count, size_t size);
/* On failure `memory` is still the caller's. */
void *fewcast_realloc(void *memory, size_t count, size_t size);
char *fewcast_strdup(const char *text);
/* Frees each string and the array; accepts NULL. */
void fewcast_free_strings(char **strings, size_t count);

#endif
