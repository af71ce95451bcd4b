/* What torch.save writes: a pickle whose tensors are views of storages. The storages are members
 * of a ZIP archive or, before PyTorch 1.6, follow the pickle. */
#include <string.h>

#include "io/formats/parsers.h"
#include "io/formats/pickle/machine.h"

fewcast_status fewcast_parse_older_torch(fewcast_reader *reader, fewcast_node *root) {
    fewcast_reader_note(reader, "format: PyTorch, before 1.6");
    return fewcast_torch_load_older((fewcast_pickle){.reader = reader,
                                                     .bytes = reader->input.content.bytes,
                                                     .load = fewcast_pickle_load},
                                    root);
}

static fewcast_status add_member(fewcast_reader *reader, fewcast_storages *storages,
                                 const char *name, fewcast_blob *blob) {
    if (strcmp(name, "byteorder") == 0 && blob->size == strlen("big")) storages->big_endian = true;
    if (strncmp(name, "data/", 5) != 0) return FEWCAST_OK;
    fewcast_node *storage = NULL;
    fewcast_status status =
        fewcast_torch_find_storage(reader, storages, name + 5, strlen(name + 5), &storage);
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
    if (status == FEWCAST_OK) status = fewcast_blob_unpack(blob, &reader->arena, reader->err);
    fewcast_pickle machine = {.reader = reader, .bytes = blob->bytes, .storages = &storages};
    fewcast_node *object = NULL;
    if (status == FEWCAST_OK) status = fewcast_pickle_load(&machine, &object);
    if (status == FEWCAST_OK) *root = *object;
    fewcast_labels_free(&storages.keys);
    return status;
}
