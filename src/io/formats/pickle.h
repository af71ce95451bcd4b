/* Pickles, read as data. Nothing is imported or called: the few constructors that arrays, tensors
 * and containers need are imitated, and any other is refused by name. */
#ifndef FEWCAST_IO_FORMATS_PICKLE_H
#define FEWCAST_IO_FORMATS_PICKLE_H

#include "io/formats/formats.h"

/* What a node of kind FEWCAST_NODE_OTHER stands for while the pickle is read. */
enum {
    FEWCAST_ROLE_GLOBAL = 1, /* `integer` is its row in the table of constructors */
    FEWCAST_ROLE_DTYPE,      /* `array->type`, where the type is known */
    FEWCAST_ROLE_OBJECT_DTYPE,
    FEWCAST_ROLE_EMPTY_ARRAY, /* waits for its state */
    FEWCAST_ROLE_STORAGE      /* `array` has the type and the blob */
};

/* The storages of a PyTorch file, by key. */
typedef struct fewcast_storages {
    fewcast_labels keys;
    fewcast_node nodes; /* a list, in the order of `keys` */
    bool in_archive;    /* all are known beforehand; otherwise they follow the pickle */
    bool big_endian;
} fewcast_storages;

typedef struct fewcast_pickle {
    fewcast_reader *reader;
    fewcast_bytes bytes;
    uint64_t position;
    fewcast_storages *storages; /* NULL outside a PyTorch file */
    bool nested;                /* inside another pickle's bytes */
} fewcast_pickle;

/* Reads the pickle at `position`, and moves past it. */
fewcast_status fewcast_pickle_load(fewcast_pickle *pickle, fewcast_node **out);

/* The steps of the pickle machine that concern constructors. `out` is a new node. */
fewcast_status fewcast_pickle_global(fewcast_pickle *pickle, const char *module, const char *name,
                                     fewcast_node *out);
fewcast_status fewcast_pickle_call(fewcast_pickle *pickle, const fewcast_node *callee,
                                   const fewcast_node *arguments, fewcast_node *out);
fewcast_status fewcast_pickle_build(fewcast_pickle *pickle, fewcast_node *object,
                                    const fewcast_node *state);
/* False unless `global` is one of PyTorch's storage classes. */
bool fewcast_pickle_storage_type(const fewcast_node *global, fewcast_element *out);

typedef fewcast_status fewcast_constructor(fewcast_pickle *pickle, const fewcast_node *arguments,
                                           fewcast_node *out);
fewcast_constructor fewcast_numpy_dtype, fewcast_numpy_reconstruct, fewcast_numpy_frombuffer,
    fewcast_numpy_scalar, fewcast_torch_tensor, fewcast_torch_storage_from_bytes;
/* The storage that a persistent id names. */
fewcast_constructor fewcast_torch_storage;

fewcast_status fewcast_pickle_refuse(const fewcast_pickle *pickle, const char *fault);
/* An item of a list if it has that kind, else NULL. */
const fewcast_node *fewcast_pickle_item(const fewcast_node *list, size_t index,
                                        fewcast_node_kind kind);
/* Reads a list of up to FEWCAST_MOST_AXES sizes. */
bool fewcast_pickle_sizes(const fewcast_node *list, uint64_t *sizes, size_t *count);

static inline fewcast_bytes fewcast_pickle_payload(const fewcast_node *text) {
    return text->blob ? text->blob->bytes : fewcast_bytes_of(text->text, text->count);
}

#endif
