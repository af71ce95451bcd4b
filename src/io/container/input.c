#include "io/container/input.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

const char *fewcast_input_name(const char *path) {
    return strcmp(path, "-") == 0 ? "standard input" : path;
}

static fewcast_status drain(int descriptor, fewcast_text *out, fewcast_error *err) {
    char chunk[1 << 16];
    for (;;) {
        ssize_t got = read(descriptor, chunk, sizeof chunk);
        if (got < 0 && errno == EINTR) continue;
        if (got < 0) return fewcast_refuse(err, "cannot read: %s", strerror(errno));
        fewcast_status status = fewcast_append_checked(out, chunk, (size_t)got, err);
        if (status != FEWCAST_OK || got == 0) return status;
    }
}

static fewcast_status open_bytes(fewcast_input *input, fewcast_bytes *out, fewcast_error *err) {
    bool standard = strcmp(input->path, "-") == 0;
    int descriptor = standard ? STDIN_FILENO : open(input->path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0 && strstr(input->path, "://"))
        return fewcast_refuse(err, "no such file; fewcast opens no URLs, so download it first");
    if (descriptor < 0) return fewcast_refuse(err, "cannot open: %s", strerror(errno));

    struct stat about = {0};
    (void)fstat(descriptor, &about);
    if (!standard && S_ISREG(about.st_mode)) {
        input->descriptor = descriptor;
        *out = (fewcast_bytes){.descriptor = descriptor, .size = (uint64_t)about.st_size};
        return FEWCAST_OK;
    }
    fewcast_status status = FEWCAST_OK;
    if (S_ISDIR(about.st_mode))
        status = fewcast_refuse(err, "this is a folder, not a file");
    else if (!standard && S_ISCHR(about.st_mode) && !isatty(descriptor))
        status = fewcast_refuse(err, "this is a device, not a file");
    else
        status = drain(descriptor, &input->held, err);
    if (!standard) (void)close(descriptor);
    *out = fewcast_bytes_of(input->held.data, input->held.length);
    return status;
}

static fewcast_status read_head(fewcast_input *input, fewcast_error *err) {
    memset(input->head, 0, sizeof input->head);
    fewcast_cursor cursor = {.blob = input->content};
    fewcast_status status =
        fewcast_cursor_read_some(&cursor, input->head, FEWCAST_HEAD_SIZE, &input->head_size, err);
    fewcast_cursor_close(&cursor);
    return status;
}

fewcast_status fewcast_input_open(fewcast_input *input, const char *path, fewcast_error *err) {
    *input = (fewcast_input){.path = path, .descriptor = -1};
    fewcast_bytes bytes;
    fewcast_status status = open_bytes(input, &bytes, err);
    if (status != FEWCAST_OK) return status;
    input->saved_size = bytes.size;
    input->content = fewcast_blob_of(bytes);
    status = read_head(input, err);
    if (status != FEWCAST_OK || memcmp(input->head, "\x1f\x8b\x08", 3) != 0) return status;
    input->content.coding = FEWCAST_GZIPPED;
    input->content.size = UINT64_MAX;
    return read_head(input, err);
}

fewcast_status fewcast_input_unpack(fewcast_input *input, fewcast_error *err) {
    if (input->content.coding == FEWCAST_STORED) return FEWCAST_OK;
    fewcast_text unpacked = {0};
    fewcast_status status = fewcast_blob_load(&input->content, &unpacked, err);
    fewcast_input_close(input);
    input->held = unpacked;
    input->content = fewcast_blob_of(fewcast_bytes_of(unpacked.data, unpacked.length));
    return status;
}

void fewcast_input_close(fewcast_input *input) {
    if (input->descriptor >= 0) (void)close(input->descriptor);
    input->descriptor = -1;
    fewcast_text_free(&input->held);
}
