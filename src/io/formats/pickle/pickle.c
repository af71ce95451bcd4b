#include "io/formats/pickle/pickle.h"

#include <inttypes.h>

fewcast_status fewcast_pickle_refuse(const fewcast_pickle *pickle, const char *fault) {
    return fewcast_refuse(pickle->reader->err, "the pickle is damaged near byte %" PRIu64 ": %s",
                          pickle->position, fault);
}

const fewcast_node *fewcast_pickle_item(const fewcast_node *list, size_t index,
                                        fewcast_node_kind kind) {
    if (list->kind != FEWCAST_NODE_LIST || index >= list->count) return NULL;
    return list->items[index]->kind == kind ? list->items[index] : NULL;
}

bool fewcast_pickle_sizes(const fewcast_node *list, uint64_t *sizes, size_t *count) {
    if (!list || list->count > FEWCAST_MOST_AXES) return false;
    for (*count = 0; *count < list->count; ++*count) {
        const fewcast_node *size = fewcast_pickle_item(list, *count, FEWCAST_NODE_INTEGER);
        if (!size || size->integer < 0) return false;
        sizes[*count] = (uint64_t)size->integer;
    }
    return true;
}
