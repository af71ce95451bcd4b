#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/kernels.h"

extern const fewcast_kernels fewcast_kernels_portable;
extern const fewcast_kernels fewcast_kernels_avx2;
extern const fewcast_kernels fewcast_kernels_avx512;
extern const fewcast_kernels fewcast_kernels_neon;

const fewcast_kernels *fewcast_kernels_at(size_t index) {
#if defined(__x86_64__)
    if (index == 1 && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        return &fewcast_kernels_avx2;
    if (index == 2 && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq"))
        return &fewcast_kernels_avx512;
#elif defined(__aarch64__)
    if (index == 1) return &fewcast_kernels_neon;
#endif
    return index == 0 ? &fewcast_kernels_portable : NULL;
}

/* Written once, then constant. */
static const fewcast_kernels *chosen;

static void choose(void) {
    const char *wanted = getenv("FEWCAST_KERNELS");
    for (size_t i = 0; fewcast_kernels_at(i); i++) {
        chosen = fewcast_kernels_at(i);
        if (wanted && strcmp(wanted, chosen->name) == 0) return;
    }
}

const fewcast_kernels *fewcast_kernels_in_use(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, choose);
    return chosen;
}

const char *fewcast_kernels_name(void) {
    return fewcast_kernels_in_use()->name;
}
