/* A bank as numpy.savez would write it: .npy members in an uncompressed Zip64 archive. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "base/memory.h"
#include "base/text.h"
#include "io/bank_file.h"

enum { ZIP64_VERSION = 45, FIRST_DATE = 0x21, CHECKSUM_FIELD = 14, NPY_HEADER = 128 };

/* Remembers the first failure, after which nothing is written. */
typedef struct {
    FILE *file;
    int code;
    uint64_t position, member_start;
    uint32_t checksum;
    fewcast_text directory;
    size_t members, checksum_entry; /* the latter is in `directory` */
} archive;

static void put(archive *zip, const void *bytes, size_t size) {
    if (zip->code) return;
    if (fwrite(bytes, 1, size, zip->file) != size) zip->code = errno;
    zip->checksum = (uint32_t)crc32_z(zip->checksum, bytes, size);
    zip->position += size;
}

static void put_text(archive *zip, fewcast_text *text) {
    if (text->failed && !zip->code) zip->code = ENOMEM;
    put(zip, text->data, text->length);
    fewcast_text_free(text);
}

/* `sizes` has one digit for each field: its number of bytes. */
static void append_fields(fewcast_text *text, const char *sizes, const uint64_t *values) {
    for (; *sizes; sizes++, values++)
        for (unsigned byte = 0; byte < (unsigned)(*sizes - '0'); byte++)
            fewcast_text_append(text, &(unsigned char){(unsigned char)(*values >> 8 * byte)}, 1);
}

static void append_shared_fields(fewcast_text *text, const char *name, size_t extra) {
    append_fields(text, "2222244422",
                  (uint64_t[]){ZIP64_VERSION, 0, 0, 0, FIRST_DATE, 0, UINT32_MAX, UINT32_MAX,
                               strlen(name), extra});
}

static void begin_member(archive *zip, const char *name, const char *type, const char *shape,
                         uint64_t size) {
    size += NPY_HEADER;
    zip->member_start = zip->position;
    fewcast_text local = {0};
    fewcast_text_append(&local, "PK\3\4", 4);
    append_shared_fields(&local, name, 20);
    fewcast_text_append(&local, name, strlen(name));
    append_fields(&local, "2288", (uint64_t[]){1, 16, size, size});
    put_text(zip, &local);

    zip->members++;
    zip->checksum_entry = zip->directory.length + 2 + CHECKSUM_FIELD;
    fewcast_text_append(&zip->directory, "PK\1\2\x2D", 6);
    append_shared_fields(&zip->directory, name, 28);
    append_fields(&zip->directory, "22244", (uint64_t[]){0, 0, 0, 0, UINT32_MAX});
    fewcast_text_append(&zip->directory, name, strlen(name));
    append_fields(&zip->directory, "22888", (uint64_t[]){1, 24, size, size, zip->member_start});

    fewcast_text header = {0};
    fewcast_text_append(&header, "\x93NUMPY\1\0", 8);
    append_fields(&header, "2", (uint64_t[]){NPY_HEADER - 10});
    fewcast_text_printf(&header, "{'descr': '%c%s', 'fortran_order': False, 'shape': (%s)}",
                        __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? '>' : '<', type, shape);
    fewcast_text_printf(&header, "%*s\n", (int)(NPY_HEADER - 1 - header.length), "");
    zip->checksum = 0;
    put_text(zip, &header);
}

static void end_member(archive *zip) {
    unsigned char bytes[4];
    for (unsigned i = 0; i < 4; i++)
        bytes[i] = (unsigned char)(zip->checksum >> 8 * i);
    if (zip->code || zip->directory.failed) return;
    memcpy(zip->directory.data + zip->checksum_entry, bytes, 4);
    if (fseeko(zip->file, (off_t)zip->member_start + CHECKSUM_FIELD, SEEK_SET) != 0 ||
        fwrite(bytes, 1, 4, zip->file) != 4 || fseeko(zip->file, 0, SEEK_END) != 0)
        zip->code = errno;
}

static void put_features(archive *zip, const fewcast_bank *bank) {
    char shape[48];
    (void)snprintf(shape, sizeof shape, "%zu, %zu", bank->rows, bank->dimensions);
    size_t row_size = bank->dimensions * (bank->offset ? sizeof(double) : sizeof(float));
    begin_member(zip, "features.npy", bank->offset ? "f8" : "f4", shape, bank->rows * row_size);
    if (bank->offset) {
        double *row = fewcast_alloc(row_size, 1);
        if (!row) zip->code = ENOMEM;
        for (size_t i = 0; row && i < bank->rows; i++) {
            fewcast_bank_row(bank, i, row);
            put(zip, row, row_size);
        }
        free(row);
    } else {
        put(zip, bank->values, bank->rows * row_size);
    }
    end_member(zip);
}

/* Decodes the character at `*at`, which is valid UTF-8; 0 at the end, where it stays. */
static uint32_t next_character(const char **at) {
    uint32_t point = (unsigned char)**at;
    if (point == 0) return 0;
    if (point >= 0x80) point &= point < 0xE0 ? 0x1FU : point < 0xF0 ? 0x0FU : 0x07U;
    while ((*++*at & 0xC0) == 0x80)
        point = point << 6U | ((unsigned char)**at & 0x3FU);
    return point;
}

static void put_classes(archive *zip, const fewcast_bank *bank) {
    char shape[24];
    (void)snprintf(shape, sizeof shape, "%zu,", bank->rows);
    begin_member(zip, "labels.npy", "i4", shape, bank->rows * sizeof *bank->labels);
    put(zip, bank->labels, bank->rows * sizeof *bank->labels);
    end_member(zip);

    size_t width = 1;
    for (size_t c = 0; c < bank->classes; c++)
        width = fewcast_max(width, strlen(bank->class_names[c]));
    char type[24];
    (void)snprintf(type, sizeof type, "U%zu", width);
    (void)snprintf(shape, sizeof shape, "%zu,", bank->classes);
    begin_member(zip, "class_names.npy", type, shape, bank->classes * width * sizeof(uint32_t));
    for (size_t c = 0; c < bank->classes; c++) {
        const char *at = bank->class_names[c];
        for (size_t i = 0; i < width; i++)
            put(zip, &(uint32_t){next_character(&at)}, sizeof(uint32_t));
    }
    end_member(zip);
}

static void put_directory(archive *zip) {
    fewcast_text *text = &zip->directory;
    uint64_t size = text->length;
    uint64_t start = zip->position;
    fewcast_text_append(text, "PK\6\6", 4);
    append_fields(text, "822448888",
                  (uint64_t[]){44, ZIP64_VERSION, ZIP64_VERSION, 0, 0, zip->members, zip->members,
                               size, start});
    fewcast_text_append(text, "PK\6\7", 4);
    append_fields(text, "484", (uint64_t[]){0, start + size, 1});
    fewcast_text_append(text, "PK\5\6", 4);
    append_fields(text, "2222442",
                  (uint64_t[]){0, 0, zip->members, zip->members, size, UINT32_MAX, 0});
    put_text(zip, text);
}

int fewcast_bank_write_npz(const fewcast_bank *bank, const char *path) {
    archive zip = {.file = fopen(path, "wbe")};
    if (!zip.file) return errno;
    put_features(&zip, bank);
    put_classes(&zip, bank);
    begin_member(&zip, "format_version.npy", "i4", "", sizeof(int32_t));
    put(&zip, &(int32_t){FEWCAST_BANK_FORMAT}, sizeof(int32_t));
    end_member(&zip);
    put_directory(&zip);
    if (fclose(zip.file) != 0 && !zip.code) zip.code = errno;
    return zip.code;
}
