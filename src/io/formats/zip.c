/* ZIP archives: NumPy's .npz and PyTorch's files. Only the central directory is trusted for sizes,
 * since PyTorch leaves them 0 in the local headers (PKWARE's APPNOTE, sections 4.3 and 4.5.3). */
#include <string.h>

#include "base/memory.h"
#include "io/formats/formats.h"

enum {
    END_SIZE = 22,
    LOCATOR_SIZE = 20,
    END64_SIZE = 56,
    ENTRY_SIZE = 46,
    LOCAL_SIZE = 30,
    LONGEST_COMMENT = 0xFFFF,
    METHOD_DEFLATE = 8
};

static uint64_t number(const unsigned char *bytes, size_t size) {
    return fewcast_little_endian(bytes, size);
}

static fewcast_status refuse_archive(fewcast_error *err) {
    return fewcast_refuse(err, "the ZIP archive is cut short or damaged");
}

static fewcast_status load(fewcast_reader *reader, uint64_t offset, uint64_t size,
                           const unsigned char **out) {
    fewcast_bytes part;
    fewcast_status status =
        fewcast_bytes_slice(&reader->input.content.bytes, offset, size, &part, reader->err);
    if (status == FEWCAST_OK)
        status = fewcast_check_memory((double)size, "the archive's directory", reader->err);
    if (status != FEWCAST_OK) return status;
    unsigned char *memory = fewcast_arena_take(&reader->arena, size, 1);
    if (!memory) return fewcast_out_of_memory(reader->err);
    *out = memory;
    return fewcast_bytes_read(&part, 0, size, memory, reader->err);
}

static fewcast_status load_directory(fewcast_reader *reader, const unsigned char **directory,
                                     uint64_t *size) {
    uint64_t file_size = reader->input.content.size;
    size_t tail_size = fewcast_min(file_size, LOCATOR_SIZE + END_SIZE + LONGEST_COMMENT);
    if (tail_size < END_SIZE) return refuse_archive(reader->err);
    const unsigned char *tail = NULL;
    fewcast_status status = load(reader, file_size - tail_size, tail_size, &tail);
    if (status != FEWCAST_OK) return status;
    const unsigned char *end = tail + tail_size - END_SIZE;
    for (; memcmp(end, "PK\5\6", 4) != 0; end--)
        if (end == tail) return refuse_archive(reader->err);

    *size = number(end + 12, 4);
    uint64_t offset = number(end + 16, 4);
    if (end - tail >= LOCATOR_SIZE && memcmp(end - LOCATOR_SIZE, "PK\6\7", 4) == 0) {
        status = load(reader, number(end - LOCATOR_SIZE + 8, 8), END64_SIZE, &end);
        if (status != FEWCAST_OK) return status;
        if (memcmp(end, "PK\6\6", 4) != 0) return refuse_archive(reader->err);
        *size = number(end + 40, 8);
        offset = number(end + 48, 8);
    }
    return load(reader, offset, *size, directory);
}

/* The size, packed size and offset that did not fit 32 bits follow in the Zip64 extra field. */
static void widen(const unsigned char *extra, size_t left, uint64_t values[3]) {
    while (left >= 4) {
        size_t size = fewcast_min(number(extra + 2, 2), left - 4);
        for (size_t i = 0, at = 0; number(extra, 2) == 1 && i < 3 && at + 8 <= size; i++) {
            if (values[i] != UINT32_MAX) continue;
            values[i] = number(extra + 4 + at, 8);
            at += 8;
        }
        extra += 4 + size;
        left -= 4 + size;
    }
}

static fewcast_status locate(fewcast_reader *reader, const unsigned char *entry,
                             fewcast_blob *out) {
    fewcast_error *err = reader->err;
    uint64_t method = number(entry + 10, 2);
    if (number(entry + 8, 2) & 1U) return fewcast_refuse(err, "the ZIP archive is encrypted");
    if (method != 0 && method != METHOD_DEFLATE)
        return fewcast_refuse(
            err, "the ZIP archive uses compression method %d; only deflate is read", (int)method);
    enum { SIZE, PACKED, OFFSET };
    uint64_t values[] = {number(entry + 24, 4), number(entry + 20, 4), number(entry + 42, 4)};
    widen(entry + ENTRY_SIZE + number(entry + 28, 2), number(entry + 30, 2), values);
    if (method ? values[SIZE] / FEWCAST_MOST_EXPANSION > values[PACKED]
               : values[SIZE] != values[PACKED])
        return fewcast_refuse(err, "the ZIP archive is damaged: %.0f bytes cannot unpack to %.0f",
                              (double)values[PACKED], (double)values[SIZE]);

    const fewcast_bytes *file = &reader->input.content.bytes;
    unsigned char local[LOCAL_SIZE];
    fewcast_status status = fewcast_bytes_read(file, values[OFFSET], LOCAL_SIZE, local, err);
    if (status != FEWCAST_OK) return status;
    if (memcmp(local, "PK\3\4", 4) != 0) return refuse_archive(err);
    *out = (fewcast_blob){.size = values[SIZE],
                          .coding = method ? FEWCAST_DEFLATED : FEWCAST_STORED,
                          .has_checksum = true,
                          .checksum = (uint32_t)number(entry + 16, 4)};
    uint64_t start = values[OFFSET] + LOCAL_SIZE + number(local + 26, 2) + number(local + 28, 2);
    status = fewcast_bytes_slice(file, start, values[PACKED], &out->bytes, err);
    /* Members that overlap could unpack the same bytes again and again. */
    return status == FEWCAST_OK && method ? fewcast_reader_spend(reader, (double)out->size / 2)
                                          : status;
}

static fewcast_status list_members(fewcast_reader *reader, fewcast_node *members) {
    fewcast_arena *arena = &reader->arena;
    const unsigned char *entry = NULL;
    uint64_t left = 0;
    fewcast_status status = load_directory(reader, &entry, &left);
    while (status == FEWCAST_OK && left > 0) {
        if (left < ENTRY_SIZE || memcmp(entry, "PK\1\2", 4) != 0)
            return refuse_archive(reader->err);
        size_t name_size = number(entry + 28, 2);
        size_t size = ENTRY_SIZE + name_size + number(entry + 30, 2) + number(entry + 32, 2);
        if (size > left) return refuse_archive(reader->err);
        fewcast_node *name =
            fewcast_node_of_text(arena, (const char *)entry + ENTRY_SIZE, name_size);
        fewcast_node *member = fewcast_node_new(arena, FEWCAST_NODE_NONE);
        if (!fewcast_node_append(arena, members, name) ||
            !fewcast_node_append(arena, members, member))
            return fewcast_out_of_memory(reader->err);
        member->blob = fewcast_arena_take(arena, 1, sizeof *member->blob);
        if (!member->blob) return fewcast_out_of_memory(reader->err);
        status = locate(reader, entry, member->blob);
        entry += size;
        left -= size;
    }
    return status;
}

static bool ends_with(const fewcast_node *name, const char *suffix) {
    size_t length = strlen(suffix);
    return name->count >= length && memcmp(name->text + name->count - length, suffix, length) == 0;
}

static fewcast_status add_array(fewcast_reader *reader, const fewcast_node *name,
                                const fewcast_node *member, fewcast_node *root) {
    fewcast_arena *arena = &reader->arena;
    fewcast_node *key = fewcast_node_of_text(arena, name->text, name->count - strlen(".npy"));
    fewcast_node *value = fewcast_node_new(arena, FEWCAST_NODE_NONE);
    if (!fewcast_node_append(arena, root, key) || !fewcast_node_append(arena, root, value))
        return fewcast_out_of_memory(reader->err);
    fewcast_status status = fewcast_parse_npy_blob(reader, *member->blob, value);
    if (status != FEWCAST_OK) fewcast_error_prefix(reader->err, "'%s'", key->text);
    return status;
}

fewcast_status fewcast_parse_zip(fewcast_reader *reader, fewcast_node *root) {
    fewcast_node members = {.kind = FEWCAST_NODE_DICT};
    fewcast_status status = list_members(reader, &members);
    root->kind = FEWCAST_NODE_DICT;
    for (size_t i = 0; status == FEWCAST_OK && i < members.count / 2; i++) {
        const fewcast_node *name = members.items[2 * i];
        if (ends_with(name, "/data.pkl")) {
            fewcast_reader_note(reader, "format: PyTorch");
            return fewcast_parse_torch_archive(reader, &members, i, root);
        }
        if (ends_with(name, "xl/workbook.xml") || ends_with(name, "content.xml"))
            return fewcast_refuse(reader->err, "this is a spreadsheet; save the sheet as CSV");
        if (ends_with(name, ".npy") && strncmp(name->text, "__MACOSX/", 9) != 0)
            status = add_array(reader, name, members.items[2 * i + 1], root);
    }
    if (status == FEWCAST_OK && root->count == 0)
        return fewcast_refuse(reader->err, "this ZIP archive is neither a NumPy nor a PyTorch "
                                           "file; unpack it and name the file inside");
    fewcast_reader_note(reader, "format: NumPy archive");
    return status;
}
