/* POSIX shared memory rather than an MPI window: a window does not reserve its space, so a full
 * /dev/shm kills ranks later, and one that is too large hangs them. */
#include "mpi/host.h"

#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"
#include "mpi/session.h"

/* MPI keeps about this much a rank in /dev/shm, unreserved, and must still find room for it. */
enum { MPI_BYTES_A_RANK = 5 << 20, NAME_LENGTH = 64 };

typedef struct segment {
    void *memory;
    size_t mapped; /* 0 for private memory */
} segment;

struct fewcast_host {
    MPI_Comm all, ranks, leaders; /* the run's; this node's; the first rank of each node */
    int rank, size;               /* within the node */
    size_t count;
    segment segments[];
};

fewcast_status fewcast_host_create(MPI_Comm all, size_t segments, fewcast_host **out,
                                   fewcast_error *err) {
    *out = NULL;
    fewcast_host *node = fewcast_alloc(1, sizeof *node + segments * sizeof(segment));
    fewcast_status status =
        fewcast_mpi_agree_among(all, node ? FEWCAST_OK : fewcast_out_of_memory(err), err);
    if (status != FEWCAST_OK || !node) {
        free(node);
        return status;
    }
    node->all = all;
    MPI_Comm_split_type(all, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node->ranks);
    MPI_Comm_rank(node->ranks, &node->rank);
    MPI_Comm_size(node->ranks, &node->size);
    MPI_Comm_split(all, node->rank == 0 ? 0 : MPI_UNDEFINED, 0, &node->leaders);
    *out = node;
    return FEWCAST_OK;
}

void fewcast_host_free(fewcast_host *node) {
    if (!node) return;
    for (size_t i = 0; i < node->count; i++) {
        if (node->segments[i].mapped)
            (void)munmap(node->segments[i].memory, node->segments[i].mapped);
        else
            free(node->segments[i].memory);
    }
    if (node->leaders != MPI_COMM_NULL) MPI_Comm_free(&node->leaders);
    MPI_Comm_free(&node->ranks);
    free(node);
}

bool fewcast_host_leads(const fewcast_host *node) {
    return node->rank == 0;
}

/* The largest of the ranks' errno values. */
static int worst(int cause, MPI_Comm ranks) {
    int any = 0;
    MPI_Allreduce(&cause, &any, 1, MPI_INT, MPI_MAX, ranks);
    return any;
}

/* Opens one empty object on all ranks of the node. Its name is gone before it takes any space, so
 * nothing stays behind a killed job. Returns 0 or an errno. */
static int open_together(const fewcast_host *node, int *descriptor) {
    char name[NAME_LENGTH] = "";
    if (node->rank == 0) {
        (void)snprintf(name, sizeof name, "/fewcast-%ld-%.0f", (long)getpid(),
                       1e6 * fewcast_seconds());
        *descriptor = shm_open(name, O_RDWR | O_CREAT | O_EXCL, 0600);
    }
    int cause = node->rank == 0 && *descriptor < 0 ? errno : 0;
    MPI_Bcast(name, sizeof name, MPI_CHAR, 0, node->ranks);
    if (node->rank != 0) *descriptor = shm_open(name, O_RDWR, 0);
    if (node->rank != 0 && *descriptor < 0) cause = errno;
    cause = worst(cause, node->ranks);
    if (node->rank == 0 && *descriptor >= 0) (void)shm_unlink(name);
    return cause;
}

static int check_room(const fewcast_host *node, int descriptor, size_t bytes) {
    struct statvfs room;
    size_t needed = bytes + (size_t)node->size * MPI_BYTES_A_RANK;
    if (fstatvfs(descriptor, &room) == 0 && room.f_blocks > 0 &&
        room.f_bavail < needed / room.f_frsize)
        return ENOSPC;
    return ftruncate(descriptor, (off_t)bytes) == 0 ? 0 : errno;
}

/* Maps the object at a multiple of FEWCAST_HUGE_PAGE: with small pages every rank would fault on
 * each 4 kB of a Gram matrix, and miss the TLB on each row. NULL, with errno, on failure. */
static void *map_shared(int descriptor, size_t bytes) {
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

/* Gives pages, huge where it can, to a range that starts at such a multiple. False when there is no
 * room or the kernel is too old. */
static bool populate_shared(char *memory, size_t bytes) {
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

/* Each rank reserves a part, since clearing the pages of a Gram matrix takes a while. */
static int reserve_part(const fewcast_host *node, int descriptor, char *memory, size_t bytes) {
    size_t part = fewcast_round_up(bytes / (size_t)node->size + 1, FEWCAST_HUGE_PAGE);
    size_t first = fewcast_min(part * (size_t)node->rank, bytes);
    size_t length = fewcast_min(part, bytes - first);
    if (length == 0 || populate_shared(memory + first, length)) return 0;
    int cause = EINTR;
    while (cause == EINTR)
        cause = posix_fallocate(descriptor, (off_t)first, (off_t)length);
    return cause;
}

static int map_together(const fewcast_host *node, size_t bytes, void **memory) {
    int descriptor = -1;
    int cause = open_together(node, &descriptor);
    if (cause == 0)
        cause = worst(node->rank == 0 ? check_room(node, descriptor, bytes) : 0, node->ranks);
    if (cause == 0) {
        void *mapped = map_shared(descriptor, bytes);
        cause = worst(mapped ? reserve_part(node, descriptor, mapped, bytes) : errno, node->ranks);
        if (cause == 0) *memory = mapped;
        if (cause != 0 && mapped) (void)munmap(mapped, bytes);
    }
    if (descriptor >= 0) (void)close(descriptor);
    return cause;
}

void *fewcast_host_share(fewcast_host *node, size_t bytes, fewcast_warnings *warnings) {
    void *memory = NULL;
    bytes = fewcast_max(bytes, 1);
    int cause = worst(node->size > 1 ? map_together(node, bytes, &memory) : 0, node->all);
    if (cause != 0)
        fewcast_warn(warnings,
                     "ranks cannot share memory through /dev/shm (%s), so each keeps its own copy "
                     "of what does not fit; in a container, raise --shm-size",
                     strerror(cause));
    if (!memory) return NULL;
    node->segments[node->count++] = (segment){memory, bytes};
    return memory;
}

fewcast_status fewcast_host_spread(fewcast_host *node, void **data, size_t bytes,
                                   fewcast_warnings *warnings, fewcast_error *err) {
    int rank = 0;
    MPI_Comm_rank(node->all, &rank);
    bool root = rank == 0;
    void *shared = fewcast_host_share(node, bytes, warnings);
    void *own = shared || root ? NULL : fewcast_alloc_aligned(bytes, 1);
    bool ready = shared || root || own;
    fewcast_status status =
        fewcast_mpi_agree_among(node->all, ready ? FEWCAST_OK : fewcast_out_of_memory(err), err);
    if (status != FEWCAST_OK) {
        free(own);
        return status;
    }
    if (root && shared) {
        memcpy(shared, *data, bytes);
        free(*data);
    }
    if (shared || !root) *data = shared ? shared : own;
    if (!shared) node->segments[node->count++] = (segment){*data, 0};
    if (node->rank == 0) fewcast_broadcast(node->leaders, *data, bytes);
    if (shared)
        MPI_Barrier(node->ranks);
    else
        fewcast_broadcast(node->ranks, *data, bytes);
    return FEWCAST_OK;
}
