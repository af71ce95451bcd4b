#include "base/memory.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

void *fewcast_alloc(size_t count, size_t size) {
    size_t bytes = 0;
    if (!fewcast_size_mul(count, size, &bytes)) return NULL;
    return calloc(fewcast_max(bytes, 1), 1);
}

void *fewcast_alloc_aligned(size_t count, size_t size) {
    size_t bytes = 0;
    if (!fewcast_size_mul(count, size, &bytes)) return NULL;
    bool huge = bytes >= 2 * (size_t)FEWCAST_HUGE_PAGE;
    void *memory = NULL;
    if (posix_memalign(&memory, huge ? FEWCAST_HUGE_PAGE : FEWCAST_ALIGNMENT,
                       fewcast_max(bytes, 1)) != 0)
        return NULL;
#ifdef MADV_HUGEPAGE
    /* Only advice: faulting a bank in by small pages costs more than reading it. */
    if (huge) (void)madvise(memory, bytes, MADV_HUGEPAGE);
#endif
    return memory;
}

void *fewcast_realloc(void *memory, size_t count, size_t size) {
    size_t bytes = 0;
    if (!fewcast_size_mul(count, size, &bytes)) return NULL;
    return realloc(memory, fewcast_max(bytes, 1));
}

char *fewcast_strdup(const char *text) {
    size_t size = strlen(text) + 1;
    char *copy = malloc(size);
    if (copy) memcpy(copy, text, size);
    return copy;
}

void fewcast_free_strings(char **strings, size_t count) {
    if (!strings) return;
    for (size_t i = 0; i < count; i++)
        free(strings[i]);
    free(strings);
}
