#include "mpi/pages.h"

#include <errno.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/memory.h"

void *fewcast_map_shared(int descriptor, size_t bytes) {
    size_t length = fewcast_round_up(bytes, (size_t)sysconf(_SC_PAGESIZE));
    size_t spare = FEWCAST_HUGE_PAGE;
    char *room = mmap(NULL, length + spare, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (room == MAP_FAILED) return NULL;
    size_t before = (spare - (uintptr_t)room % spare) % spare;
    char *memory =
        mmap(room + before, length, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, descriptor, 0);
    if (memory == MAP_FAILED) {
        int cause = errno;
        (void)munmap(room, length + spare);
        errno = cause;
        return NULL;
    }
    if (before > 0) (void)munmap(room, before);
    (void)munmap(memory + length, spare - before);
#ifdef MADV_HUGEPAGE
    (void)madvise(memory, length, MADV_HUGEPAGE);
#endif
    return memory;
}

bool fewcast_populate_shared(char *memory, size_t bytes) {
#ifdef __linux__
    /* From Linux 5.14 and 6.1. The C library may be older than the kernel, and lack their names. */
    enum { POPULATE_WRITE = 23, COLLAPSE = 25 };
    /* Few systems give shared memory huge pages by default, but all collapse a range that has one
     * small page, unless that is forbidden. */
    for (size_t done = 0; done + FEWCAST_HUGE_PAGE <= bytes; done += FEWCAST_HUGE_PAGE)
        if (madvise(memory + done, 1, POPULATE_WRITE) != 0 ||
            madvise(memory + done, FEWCAST_HUGE_PAGE, COLLAPSE) != 0)
            break;
    return madvise(memory, bytes, POPULATE_WRITE) == 0;
#else
    (void)memory;
    (void)bytes;
    return false;
#endif
}
