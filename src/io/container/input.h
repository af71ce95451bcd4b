/* An opened file, pipe or standard input, with any gzip wrapper seen through. */
#ifndef FEWCAST_IO_CONTAINER_INPUT_H
#define FEWCAST_IO_CONTAINER_INPUT_H

#include "io/container/blob.h"

enum { FEWCAST_HEAD_SIZE = 4096 };

typedef struct fewcast_input {
    const char *path;
    int descriptor;      /* -1 unless a regular file is open */
    fewcast_text held;   /* what came through a pipe, or was unpacked */
    uint64_t saved_size; /* before unpacking */
    fewcast_blob content;
    unsigned char head[FEWCAST_HEAD_SIZE + 1]; /* the content's first bytes, then zeros */
    size_t head_size;
} fewcast_input;

/* Close the input after a failure too. */
fewcast_status fewcast_input_open(fewcast_input *input, const char *path, fewcast_error *err);
/* Makes `content.bytes` the content itself, for formats that are not read in order. */
fewcast_status fewcast_input_unpack(fewcast_input *input, fewcast_error *err);
void fewcast_input_close(fewcast_input *input);

/* The path as messages give it. */
const char *fewcast_input_name(const char *path);

#endif
