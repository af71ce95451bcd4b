/* Linked into a copy of fewcast, to feed rank 0 as fast as it can gather. A rank computes and packs
 * its first block and answers every later one with a copy, so only the timings of the result count.
 * Rank 0 does not compute, as in a large job. */
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "mpi/protocol.h"
#include "result/packing.h"

static void *first_packed;
static size_t first_bytes, first_episodes;

/* The linker's --wrap fixes these names. */
// NOLINTBEGIN(bugprone-reserved-identifier)
__typeof__(fewcast_dispatch_run) __real_fewcast_dispatch_run, __wrap_fewcast_dispatch_run;
__typeof__(fewcast_worker_run) __real_fewcast_worker_run, __wrap_fewcast_worker_run;
__typeof__(fewcast_pack_record) __real_fewcast_pack_record, __wrap_fewcast_pack_record;

fewcast_status __wrap_fewcast_dispatch_run(fewcast_dispatch *dispatch, fewcast_error *err) {
    dispatch->root_computes = false;
    fewcast_status status = __real_fewcast_dispatch_run(dispatch, err);
    free(first_packed);
    return status;
}

fewcast_status __wrap_fewcast_worker_run(fewcast_worker *worker, const fewcast_block *block,
                                         const fewcast_team *team, fewcast_poll_fn *poll,
                                         void *poll_context, void *record, fewcast_error *err) {
    if (block->episodes == first_episodes) return FEWCAST_OK;
    return __real_fewcast_worker_run(worker, block, team, poll, poll_context, record, err);
}

size_t __wrap_fewcast_pack_record(const void *record, fewcast_record_shape shape, void *packed) {
    if (shape.episodes == first_episodes) {
        memcpy(packed, first_packed, first_bytes);
        return first_bytes;
    }
    size_t bytes = __real_fewcast_pack_record(record, shape, packed);
    if (first_packed) return bytes;
    first_packed = fewcast_alloc(bytes, 1);
    if (!first_packed) return bytes;
    memcpy(first_packed, packed, bytes);
    first_bytes = bytes;
    first_episodes = shape.episodes;
    return bytes;
}
// NOLINTEND(bugprone-reserved-identifier)
