/* A bank as numpy.savez would write it: .npy members in an uncompressed ZIP archive. */
#include <assert.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistr.h>

#include "base/memory.h"
#include "io/bank_file.h"
#include "io/container/zip.h"

enum { HEADER_SIZE = 128, MEMBERS = 4 };

/* The elements are at `data`, or else `make_row` converts them one row at a time. */
typedef struct {
    const void *data;
    void (*make_row)(const fewcast_bank *bank, size_t index, void *out);
    const fewcast_bank *bank;
    char *row;
    size_t row_size;
    char header[HEADER_SIZE + 1];
} npy_member;

static void make_feature_row(const fewcast_bank *bank, size_t row, void *out) {
    fewcast_bank_row(bank, row, out);
}

static void make_class_name(const fewcast_bank *bank, size_t index, void *out) {
    const uint8_t *at = (const uint8_t *)bank->class_names[index];
    for (uint32_t *point = out; at && *at; point++)
        at = u8_next(point, at);
}

/* Members are read one after another, each from its start to its end. */
static bool read_member(void *context, uint64_t offset, size_t size, void *out) {
    const npy_member *member = context;
    for (size_t done = 0, part = 0; done < size; done += part, offset += part) {
        const char *from = member->row;
        part = size - done;
        if (offset < HEADER_SIZE) {
            from = member->header + offset;
            part = fewcast_min(part, HEADER_SIZE - offset);
        } else if (member->data) {
            from = (const char *)member->data + (offset - HEADER_SIZE);
        } else {
            size_t within = (offset - HEADER_SIZE) % member->row_size;
            if (within == 0)
                member->make_row(member->bank, (offset - HEADER_SIZE) / member->row_size,
                                 memset(member->row, 0, member->row_size));
            from += within;
            part = fewcast_min(part, member->row_size - within);
        }
        memcpy((char *)out + done, from, part);
    }
    return true;
}

/* The array has `rank` axes, of which the first has `rows` and the second the bank's dimensions. */
static fewcast_zip_stream describe(npy_member *member, const char *name, const char *type, int rank,
                                   size_t rows) {
    char shape[48] = "";
    if (rank > 0)
        (void)snprintf(shape, sizeof shape, rank == 1 ? "%zu," : "%zu, %zu", rows,
                       rank == 1 ? 0 : member->bank->dimensions);
    char dict[HEADER_SIZE];
    int length =
        snprintf(dict, sizeof dict, "{'descr': '%c%s', 'fortran_order': False, 'shape': (%s)}",
                 __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? '>' : '<', type, shape);
    assert(length < HEADER_SIZE - 10);
    (void)length;
    (void)snprintf(member->header, sizeof member->header, "\x93NUMPY\1%c%c%c%-117.117s\n", 0,
                   HEADER_SIZE - 10, 0, dict);
    return (fewcast_zip_stream){name, HEADER_SIZE + rows * member->row_size, read_member, member,
                                0};
}

int fewcast_bank_write_npz(const fewcast_bank *bank, const char *path) {
    size_t width = 1;
    for (size_t c = 0; c < bank->classes; c++)
        width = fewcast_max(width, strlen(bank->class_names[c]));
    char text_type[24];
    (void)snprintf(text_type, sizeof text_type, "U%zu", width);
    char *row = fewcast_alloc(fewcast_max(bank->dimensions, width), sizeof(double));
    if (!row) return ENOMEM;
    npy_member arrays[MEMBERS] = {
        {bank->offset ? NULL : bank->values, make_feature_row, bank, row,
         bank->dimensions * (bank->offset ? sizeof(double) : sizeof(float)), ""},
        {.data = bank->labels, .row_size = sizeof *bank->labels},
        {NULL, make_class_name, bank, row, width * sizeof(uint32_t), ""},
        {.data = &(int32_t){FEWCAST_BANK_FORMAT}, .row_size = sizeof(int32_t)}};
    fewcast_zip_stream members[MEMBERS] = {
        describe(&arrays[0], "features.npy", bank->offset ? "f8" : "f4", 2, bank->rows),
        describe(&arrays[1], "labels.npy", "i4", 1, bank->rows),
        describe(&arrays[2], "class_names.npy", text_type, 1, bank->classes),
        describe(&arrays[3], "format_version.npy", "i4", 0, 1)};
    int code = fewcast_zip_write(path, members, MEMBERS);
    free(row);
    return code;
}
