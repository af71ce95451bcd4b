/* Files that pickle.dump wrote, and the object arrays of .npy files. */
#include <inttypes.h>

#include "io/formats/parsers.h"
#include "io/formats/pickle/machine.h"

fewcast_status fewcast_parse_pickle_at(fewcast_reader *reader, const fewcast_bytes *bytes,
                                       uint64_t offset, fewcast_node *out) {
    fewcast_pickle pickle = {.reader = reader, .bytes = *bytes, .position = offset};
    fewcast_node *node = NULL;
    fewcast_status status = fewcast_pickle_load(&pickle, &node);
    if (status != FEWCAST_OK) return status;
    *out = *node;
    if (pickle.position < bytes->size)
        fewcast_warn(reader->warnings,
                     "%s has %" PRIu64 " bytes after its first pickle, which are not read",
                     fewcast_input_name(reader->input.path), bytes->size - pickle.position);
    return FEWCAST_OK;
}

fewcast_status fewcast_parse_pickle(fewcast_reader *reader, fewcast_node *root) {
    fewcast_reader_note(reader, "format: pickle, protocol %d", reader->input.head[1]);
    return fewcast_parse_pickle_at(reader, &reader->input.content.bytes, 0, root);
}
