/* NumPy's arrays, scalars and dtypes, as their __reduce__ methods describe them. */

#include "io/formats/pickle/pickle.h"

static const fewcast_node UNUSABLE = {.kind = FEWCAST_NODE_OTHER,
                                      .text = "an array of neither real numbers nor texts"};

fewcast_status fewcast_numpy_dtype(fewcast_pickle *pickle, const fewcast_node *arguments,
                                   fewcast_node *out) {
    const fewcast_node *code = fewcast_pickle_item(arguments, 0, FEWCAST_NODE_TEXT);
    if (!code || !code->text) return fewcast_pickle_refuse(pickle, "a dtype has no name");
    *out =
        (fewcast_node){.kind = FEWCAST_NODE_OTHER, .role = FEWCAST_ROLE_DTYPE, .text = "a dtype"};
    if (code->text[0] == 'O') out->role = FEWCAST_ROLE_OBJECT_DTYPE;
    fewcast_array array = {0};
    if (!fewcast_element_parse(code->text, &array.type)) return FEWCAST_OK;
    out->array = fewcast_arena_copy(&pickle->reader->arena, &array, sizeof array);
    return out->array ? FEWCAST_OK : fewcast_out_of_memory(pickle->reader->err);
}

/* `array` comes with its shape and strides. */
static fewcast_status make_array(fewcast_pickle *pickle, fewcast_array array,
                                 const fewcast_node *dtype, const fewcast_node *data,
                                 fewcast_node *out) {
    if (!dtype || dtype->role != FEWCAST_ROLE_DTYPE || !dtype->array) {
        *out = UNUSABLE;
        return FEWCAST_OK;
    }
    if (!data) return fewcast_pickle_refuse(pickle, "an array has no data");
    array.type = dtype->array->type;
    fewcast_blob blob = fewcast_blob_of(fewcast_pickle_payload(data));
    return fewcast_node_set_array(&pickle->reader->arena, out, &array, &blob, pickle->reader->err);
}

fewcast_status fewcast_numpy_frombuffer(fewcast_pickle *pickle, const fewcast_node *arguments,
                                        fewcast_node *out) {
    fewcast_array array = {0};
    const fewcast_node *order = fewcast_pickle_item(arguments, 3, FEWCAST_NODE_TEXT);
    if (!order || !order->text) return fewcast_pickle_refuse(pickle, "an array has no order");
    *out = UNUSABLE;
    if (!fewcast_pickle_sizes(fewcast_pickle_item(arguments, 2, FEWCAST_NODE_LIST), array.shape,
                              &array.rank))
        return FEWCAST_OK;
    fewcast_array_set_strides(&array, order->text[0] == 'F');
    uint64_t axes[FEWCAST_MOST_AXES];
    size_t count = 0;
    if (fewcast_pickle_sizes(fewcast_pickle_item(arguments, 4, FEWCAST_NODE_LIST), axes, &count)) {
        fewcast_array stored = array;
        for (size_t i = 0; i < array.rank; i++) {
            if (count != array.rank || axes[i] >= count)
                return fewcast_pickle_refuse(pickle, "an array's axes are not its own");
            array.shape[i] = stored.shape[axes[i]];
            array.strides[i] = stored.strides[axes[i]];
        }
    }
    return make_array(pickle, array, fewcast_pickle_item(arguments, 1, FEWCAST_NODE_OTHER),
                      fewcast_pickle_item(arguments, 0, FEWCAST_NODE_TEXT), out);
}

/* A scalar may be a dict's key, so integers become plain ones. */
fewcast_status fewcast_numpy_scalar(fewcast_pickle *pickle, const fewcast_node *arguments,
                                    fewcast_node *out) {
    fewcast_status status = make_array(pickle, (fewcast_array){0},
                                       fewcast_pickle_item(arguments, 0, FEWCAST_NODE_OTHER),
                                       fewcast_pickle_item(arguments, 1, FEWCAST_NODE_TEXT), out);
    if (status != FEWCAST_OK || out->kind != FEWCAST_NODE_ARRAY) return status;
    fewcast_element type = out->array->type;
    if (type.kind != FEWCAST_SIGNED) return FEWCAST_OK;
    union {
        int8_t one;
        int16_t two;
        int32_t four;
        int64_t eight;
    } element = {.eight = 0};
    status =
        fewcast_bytes_read(&out->array->blob->bytes, 0, type.size, &element, pickle->reader->err);
    fewcast_elements_to_host(type, &element, 1);
    *out = (fewcast_node){.kind = FEWCAST_NODE_INTEGER,
                          .integer = fewcast_element_integer(type, &element)};
    return status;
}

/* An array of objects comes as a flat list, in C order. */
static fewcast_status make_objects(fewcast_pickle *pickle, const fewcast_array *array,
                                   const fewcast_node *items, fewcast_node *out) {
    if (!items || array->rank > 2 || items->count != fewcast_array_count(array) ||
        (array->rank == 2 && (array->shape[0] > items->count || array->shape[1] > items->count))) {
        *out = UNUSABLE;
        return FEWCAST_OK;
    }
    fewcast_node flat = *(array->rank == 0 ? items->items[0] : items);
    flat.capacity = 0;
    *out = array->rank < 2 ? flat : (fewcast_node){.kind = FEWCAST_NODE_LIST};
    if (array->rank < 2) return FEWCAST_OK;
    fewcast_reader *reader = pickle->reader;
    for (size_t i = 0; i < array->shape[0]; i++) {
        fewcast_node *row = fewcast_node_new(&reader->arena, FEWCAST_NODE_LIST);
        if (!fewcast_node_append(&reader->arena, out, row))
            return fewcast_out_of_memory(reader->err);
        row->count = array->shape[1];
        row->items = flat.items + i * row->count;
    }
    return fewcast_reader_spend(reader, 64 * (double)out->count);
}

/* The state is (version, shape, dtype, is Fortran, data). */
static fewcast_status fill_array(fewcast_pickle *pickle, fewcast_node *object,
                                 const fewcast_node *state) {
    fewcast_array array = {0};
    const fewcast_node *dtype = fewcast_pickle_item(state, 2, FEWCAST_NODE_OTHER);
    const fewcast_node *fortran = fewcast_pickle_item(state, 3, FEWCAST_NODE_INTEGER);
    if (!dtype || !fortran) return fewcast_pickle_refuse(pickle, "an array has no dtype or order");
    if (!fewcast_pickle_sizes(fewcast_pickle_item(state, 1, FEWCAST_NODE_LIST), array.shape,
                              &array.rank)) {
        *object = UNUSABLE;
        return FEWCAST_OK;
    }
    if (dtype->role == FEWCAST_ROLE_OBJECT_DTYPE)
        return make_objects(pickle, &array, fewcast_pickle_item(state, 4, FEWCAST_NODE_LIST),
                            object);
    fewcast_array_set_strides(&array, fortran->integer != 0);
    return make_array(pickle, array, dtype, fewcast_pickle_item(state, 4, FEWCAST_NODE_TEXT),
                      object);
}

fewcast_status fewcast_numpy_set_state(fewcast_pickle *pickle, fewcast_node *object,
                                       const fewcast_node *state) {
    if (object->role == FEWCAST_ROLE_EMPTY_ARRAY) return fill_array(pickle, object, state);
    /* Of other states, only a dtype's byte order matters. */
    const fewcast_node *order = fewcast_pickle_item(state, 1, FEWCAST_NODE_TEXT);
    if (object->role == FEWCAST_ROLE_DTYPE && object->array && order && order->text)
        object->array->type.big_endian = order->text[0] == '>';
    return FEWCAST_OK;
}
