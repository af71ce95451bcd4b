#include "io/container/bytes.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

fewcast_status fewcast_bytes_slice(const fewcast_bytes *bytes, uint64_t offset, uint64_t size,
                                   fewcast_bytes *out, fewcast_error *err) {
    if (offset > bytes->size || size > bytes->size - offset)
        return fewcast_refuse(err,
                              "the file is cut short or damaged: it promises %" PRIu64
                              " bytes where %" PRIu64 " are left",
                              size, offset > bytes->size ? 0 : bytes->size - offset);
    *out = *bytes;
    out->offset += offset;
    out->size = size;
    return FEWCAST_OK;
}

fewcast_status fewcast_bytes_read(const fewcast_bytes *bytes, uint64_t offset, size_t size,
                                  void *out, fewcast_error *err) {
    fewcast_bytes part;
    fewcast_status status = fewcast_bytes_slice(bytes, offset, size, &part, err);
    if (status != FEWCAST_OK) return status;
    if (part.memory) {
        memcpy(out, part.memory + part.offset, size);
        return FEWCAST_OK;
    }
    for (size_t done = 0; done < size;) {
        ssize_t got =
            pread(part.descriptor, (char *)out + done, size - done, (off_t)(part.offset + done));
        if (got == 0) return fewcast_refuse(err, "the file shrank while it was being read");
        if (got < 0 && errno != EINTR)
            return fewcast_fail(err, FEWCAST_IO_ERROR, "cannot read: %s", strerror(errno));
        if (got > 0) done += (size_t)got;
    }
    return FEWCAST_OK;
}
