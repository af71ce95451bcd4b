/* ZIP archives, through libzip. */
#ifndef FEWCAST_IO_CONTAINER_ZIP_H
#define FEWCAST_IO_CONTAINER_ZIP_H

#include "io/container/blob.h"

typedef struct fewcast_zip_member {
    const char *name;
    fewcast_blob blob;
} fewcast_zip_member;

/* Finds the members of the archive in `file`, without unpacking them. The list is in `arena`. */
fewcast_status fewcast_zip_list(const fewcast_bytes *file, fewcast_arena *arena,
                                fewcast_zip_member **members, size_t *count, fewcast_error *err);

/* Content that libzip asks for piece by piece. The caller sets the first four fields. */
typedef struct fewcast_zip_stream {
    const char *name;
    uint64_t size;
    bool (*read)(void *context, uint64_t offset, size_t size, void *out);
    void *context;
    uint64_t position;
} fewcast_zip_stream;

/* Writes an uncompressed archive whose bytes depend on the members alone. Returns 0 or an errno. */
int fewcast_zip_write(const char *path, fewcast_zip_stream *members, size_t count);

#endif
