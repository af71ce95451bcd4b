/* What torch.save writes: a pickle whose tensors are views of storages. The storages are members
 * of a ZIP archive or, before PyTorch 1.6, follow the pickle. */
#include <string.h>

#include "io/formats/pickle.h"

/* Adds the storage if its key is new. */
static fewcast_status find_storage(fewcast_reader *reader, fewcast_storages *storages,
                                   const char *key, size_t length, fewcast_node **out) {
    uint32_t id = 0;
    fewcast_status status = fewcast_labels_intern(&storages->keys, key, length, &id, reader->err);
    if (status != FEWCAST_OK) return status;
    if (id == storages->nodes.count &&
        !fewcast_node_append(&reader->arena, &storages->nodes,
                             fewcast_node_new(&reader->arena, FEWCAST_NODE_OTHER)))
        return fewcast_out_of_memory(reader->err);
    *out = storages->nodes.items[id];
    return FEWCAST_OK;
}

/* The id is ("storage", class, key, device, elements), and in the older format a view or None. */
fewcast_status fewcast_torch_storage(fewcast_pickle *pickle, const fewcast_node *arguments,
                                     fewcast_node *out) {
    fewcast_reader *reader = pickle->reader;
    const fewcast_node *class = fewcast_pickle_item(arguments, 1, FEWCAST_NODE_OTHER);
    const fewcast_node *key = fewcast_pickle_item(arguments, 2, FEWCAST_NODE_TEXT);
    const fewcast_node *count = fewcast_pickle_item(arguments, 4, FEWCAST_NODE_INTEGER);
    fewcast_element type;
    if (!pickle->storages || !class || !fewcast_pickle_storage_type(class, &type) || !key ||
        !key->text || !count || count->integer < 0 || count->integer > INT64_MAX / 8 ||
        fewcast_pickle_item(arguments, 5, FEWCAST_NODE_LIST))
        return fewcast_pickle_refuse(pickle, "it refers to what is not a PyTorch storage");
    fewcast_node *storage = NULL;
    fewcast_status status = find_storage(reader, pickle->storages, key->text, key->count, &storage);
    if (status != FEWCAST_OK) return status;
    if (!storage->blob && pickle->storages->in_archive)
        return fewcast_refuse(reader->err, "the archive lacks the storage '%s'", key->text);
    if (!storage->blob) { /* its bytes are found once the pickle has ended */
        storage->blob = fewcast_arena_take(&reader->arena, 1, sizeof *storage->blob);
        if (!storage->blob) return fewcast_out_of_memory(reader->err);
        *storage->blob = fewcast_blob_of(fewcast_bytes_of("", 0));
        storage->blob->size = (uint64_t)count->integer * type.size;
    }
    type.big_endian = pickle->storages->big_endian;
    fewcast_array *array = fewcast_arena_take(&reader->arena, 1, sizeof *array);
    if (!array) return fewcast_out_of_memory(reader->err);
    *array = (fewcast_array){.type = type, .blob = storage->blob};
    *out = (fewcast_node){.kind = FEWCAST_NODE_OTHER,
                          .role = FEWCAST_ROLE_STORAGE,
                          .text = "a storage",
                          .array = array};
    return FEWCAST_OK;
}

/* The arguments are (storage, offset, shape, strides, requires grad, hooks, metadata). */
fewcast_status fewcast_torch_tensor(fewcast_pickle *pickle, const fewcast_node *arguments,
                                    fewcast_node *out) {
    const fewcast_node *storage = fewcast_pickle_item(arguments, 0, FEWCAST_NODE_OTHER);
    const fewcast_node *offset = fewcast_pickle_item(arguments, 1, FEWCAST_NODE_INTEGER);
    const fewcast_node *shape = fewcast_pickle_item(arguments, 2, FEWCAST_NODE_LIST);
    const fewcast_node *strides = fewcast_pickle_item(arguments, 3, FEWCAST_NODE_LIST);
    const fewcast_node *metadata = fewcast_pickle_item(arguments, 6, FEWCAST_NODE_DICT);
    if (!storage || storage->role != FEWCAST_ROLE_STORAGE || !offset || offset->integer < 0 ||
        offset->integer > INT64_MAX / 8 || !shape)
        return fewcast_pickle_refuse(pickle, "a tensor lacks its storage, offset or shape");
    *out = (fewcast_node){.kind = FEWCAST_NODE_OTHER};
    if (shape->count > FEWCAST_MOST_AXES) out->text = "a tensor of too many axes";
    if (metadata && metadata->count > 0) out->text = "a lazily negated or conjugated tensor";
    if (out->text) return FEWCAST_OK;
    fewcast_array array = *storage->array;
    array.start = (uint64_t)offset->integer * array.type.size;
    size_t count = 0;
    if (!fewcast_pickle_sizes(shape, array.shape, &array.rank) ||
        !fewcast_pickle_sizes(strides, array.strides, &count) || count != array.rank)
        return fewcast_pickle_refuse(pickle, "a tensor's shape and strides do not agree");
    return fewcast_node_set_array(&pickle->reader->arena, out, &array, NULL, pickle->reader->err);
}

/* Each is its number of elements, in 8 bytes, and then the elements. */
static fewcast_status locate_storages(fewcast_pickle *pickle, const fewcast_node *keys) {
    fewcast_reader *reader = pickle->reader;
    for (size_t i = 0; i < fewcast_node_entries(keys); i++) {
        const fewcast_node *key = fewcast_pickle_item(keys, i, FEWCAST_NODE_TEXT);
        if (!key || !key->text) return fewcast_pickle_refuse(pickle, "a storage has no key");
        fewcast_node *storage = NULL;
        fewcast_status status =
            find_storage(reader, pickle->storages, key->text, key->count, &storage);
        if (status != FEWCAST_OK) return status;
        if (!storage->blob) return fewcast_pickle_refuse(pickle, "a storage has no tensor");
        status = fewcast_bytes_slice(&pickle->bytes, pickle->position + 8, storage->blob->size,
                                     &storage->blob->bytes, reader->err);
        if (status != FEWCAST_OK) return status;
        pickle->position += 8 + storage->blob->size;
    }
    return FEWCAST_OK;
}

/* Five pickles: a magic number, a version, facts about the system, the object, the storages' keys.
 */
static fewcast_status load_older_format(fewcast_pickle pickle, fewcast_node *out) {
    enum { OBJECT = 3, KEYS, PICKLES };
    fewcast_storages storages = {0};
    pickle.storages = &storages;
    fewcast_node *parts[PICKLES] = {0};
    fewcast_status status = FEWCAST_OK;
    for (size_t i = 0; status == FEWCAST_OK && i < PICKLES; i++)
        status = fewcast_pickle_load(&pickle, &parts[i]);
    if (status == FEWCAST_OK) status = locate_storages(&pickle, parts[KEYS]);
    if (status == FEWCAST_OK) *out = *parts[OBJECT];
    fewcast_labels_free(&storages.keys);
    return status;
}

/* pickle.dump stores each storage of a tensor as a whole file in the older format. */
fewcast_status fewcast_torch_storage_from_bytes(fewcast_pickle *pickle,
                                                const fewcast_node *arguments, fewcast_node *out) {
    const fewcast_node *file = fewcast_pickle_item(arguments, 0, FEWCAST_NODE_TEXT);
    if (!file || pickle->nested) return fewcast_pickle_refuse(pickle, "a storage has no bytes");
    fewcast_pickle inner = {
        .reader = pickle->reader, .bytes = fewcast_pickle_payload(file), .nested = true};
    return load_older_format(inner, out);
}

fewcast_status fewcast_parse_older_torch(fewcast_reader *reader, fewcast_node *root) {
    fewcast_reader_note(reader, "format: PyTorch, before 1.6");
    return load_older_format(
        (fewcast_pickle){.reader = reader, .bytes = reader->input.content.bytes}, root);
}

static fewcast_status add_member(fewcast_reader *reader, fewcast_storages *storages,
                                 const char *name, fewcast_blob *blob) {
    if (strcmp(name, "byteorder") == 0 && blob->size == strlen("big")) storages->big_endian = true;
    if (strncmp(name, "data/", 5) != 0) return FEWCAST_OK;
    fewcast_node *storage = NULL;
    fewcast_status status = find_storage(reader, storages, name + 5, strlen(name + 5), &storage);
    if (status != FEWCAST_OK) return status;
    /* PyTorch does not verify these checksums either, and can be told not to write them. */
    if (blob->coding == FEWCAST_STORED) blob->has_checksum = false;
    storage->blob = blob;
    return FEWCAST_OK;
}

fewcast_status fewcast_parse_torch_archive(fewcast_reader *reader, fewcast_zip_member *members,
                                           size_t count, fewcast_zip_member *pickle,
                                           fewcast_node *root) {
    fewcast_reader_note(reader, "format: PyTorch");
    size_t folder = strlen(pickle->name) - strlen("data.pkl");
    fewcast_storages storages = {.in_archive = true};
    fewcast_status status = FEWCAST_OK;
    for (size_t i = 0; status == FEWCAST_OK && i < count; i++)
        if (strncmp(members[i].name, pickle->name, folder) == 0)
            status = add_member(reader, &storages, members[i].name + folder, &members[i].blob);
    fewcast_blob *blob = &pickle->blob;
    if (blob->checksum == 0) blob->has_checksum = false;
    if (status == FEWCAST_OK) status = fewcast_blob_settle(blob, &reader->arena, reader->err);
    fewcast_pickle machine = {.reader = reader, .bytes = blob->bytes, .storages = &storages};
    fewcast_node *object = NULL;
    if (status == FEWCAST_OK) status = fewcast_pickle_load(&machine, &object);
    if (status == FEWCAST_OK) *root = *object;
    fewcast_labels_free(&storages.keys);
    return status;
}
