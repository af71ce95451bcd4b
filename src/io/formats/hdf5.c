/* HDF5, and NetCDF-4, which is HDF5. NetCDF's own library misreads h5py's fixed-length strings
 * and takes some paths for URLs. Links and storage that lead to other files are not followed. */
#include <hdf5.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "io/bank_file.h"
#include "io/formats/cf.h"

enum { STRING_BLOCK = 1 << 16 };

typedef struct {
    hid_t file;
    H5E_auto2_t printer; /* the library's, silenced while the file is open */
    void *printer_data;
} session;

typedef struct {
    hid_t id;
    bool filter_missing;
} dataset;

static void close_session(void *handle) {
    const session *open = handle;
    if (open->file >= 0) (void)H5Fclose(open->file);
    (void)H5Eset_auto2(H5E_DEFAULT, open->printer, open->printer_data);
}

static fewcast_status refuse_damage(fewcast_error *err) {
    return fewcast_refuse(err, "the HDF5 or NetCDF-4 file is cut short or damaged");
}

/* `type` is what to read into; H5I_INVALID_HID asks for text, in `size` bytes. */
static bool read_attribute(hid_t owner, const char *name, hid_t type, void *out, size_t size) {
    if (H5Aexists(owner, name) <= 0) return false;
    hid_t attribute = H5Aopen(owner, name, H5P_DEFAULT);
    hid_t space = H5Aget_space(attribute);
    hid_t text = H5Tcopy(H5T_C_S1);
    (void)H5Tset_size(text, size);
    bool found = H5Sget_simple_extent_npoints(space) == 1 &&
                 H5Aread(attribute, type < 0 ? text : type, out) >= 0;
    (void)H5Tclose(text);
    (void)H5Sclose(space);
    (void)H5Aclose(attribute);
    return found;
}

static bool read_number(const void *owner, const char *name, double *value) {
    return read_attribute(*(const hid_t *)owner, name, H5T_NATIVE_DOUBLE, value, sizeof *value);
}

static bool attribute_starts(hid_t owner, const char *name, const char *start) {
    char text[64] = "";
    return read_attribute(owner, name, H5I_INVALID_HID, text, sizeof text) &&
           strncmp(text, start, strlen(start)) == 0;
}

/* In the type of the file: HDF5 would convert float16 bit by bit. */
static fewcast_status fetch(const void *source, uint64_t first, uint64_t count, void *out,
                            fewcast_error *err) {
    const dataset *set = source;
    if (set->filter_missing)
        return fewcast_refuse(err,
                              "the data is compressed with a filter that this HDF5 lacks, such "
                              "as lzf; save it with gzip compression or none");
    hid_t space = H5Dget_space(set->id);
    hsize_t start[H5S_MAX_RANK] = {first};
    hsize_t shape[H5S_MAX_RANK];
    int rank = H5Sget_simple_extent_dims(space, shape, NULL);
    shape[0] = count;
    hid_t block = rank > 0 ? H5Screate_simple(rank, shape, NULL) : H5Screate(H5S_SCALAR);
    hid_t own = H5Dget_type(set->id);
    bool read =
        (rank == 0 || H5Sselect_hyperslab(space, H5S_SELECT_SET, start, NULL, shape, NULL) >= 0) &&
        H5Dread(set->id, own, block, space, H5P_DEFAULT, out) >= 0;
    (void)H5Tclose(own);
    (void)H5Sclose(block);
    (void)H5Sclose(space);
    return read ? FEWCAST_OK : refuse_damage(err);
}

/* Booleans are enumerations. */
static bool element_of(hid_t type, fewcast_element *out) {
    H5T_class_t class = H5Tget_class(type);
    *out = (fewcast_element){FEWCAST_CHARS, H5Tget_size(type), H5Tget_order(type) == H5T_ORDER_BE};
    if (class == H5T_FLOAT)
        out->kind = out->size == 2 && H5Tget_ebias(type) == 127 ? FEWCAST_BFLOAT : FEWCAST_FLOAT;
    else if (class == H5T_INTEGER || class == H5T_ENUM)
        out->kind = H5Tget_sign(type) == H5T_SGN_NONE ? FEWCAST_UNSIGNED : FEWCAST_SIGNED;
    else if (class != H5T_STRING)
        return false;
    return fewcast_element_is_known(*out);
}

static fewcast_status read_strings(fewcast_reader *reader, const dataset *set, uint64_t total,
                                   fewcast_node *out) {
    fewcast_status status = fewcast_reader_spend(reader, 64 * (double)total);
    if (status == FEWCAST_OK)
        status = fewcast_check_memory(160 * (double)total, "texts", reader->err);
    *out = (fewcast_node){.kind = FEWCAST_NODE_LIST};
    for (uint64_t first = 0; status == FEWCAST_OK && first < total; first += STRING_BLOCK) {
        size_t count = fewcast_min(STRING_BLOCK, total - first);
        char **texts = fewcast_alloc(count, sizeof *texts);
        if (!texts) return fewcast_out_of_memory(reader->err);
        status = fetch(set, first, count, texts, reader->err);
        for (size_t i = 0; status == FEWCAST_OK && i < count; i++) {
            const char *text = texts[i] ? texts[i] : "";
            if (!fewcast_node_append(&reader->arena, out,
                                     fewcast_node_of_text(&reader->arena, text, strlen(text))))
                status = fewcast_out_of_memory(reader->err);
        }
        for (size_t i = 0; i < count; i++)
            (void)H5free_memory(texts[i]);
        free(texts);
    }
    return status;
}

/* False if the elements lie in other files. */
static bool inspect_storage(dataset *set, fewcast_array *array) {
    hid_t properties = H5Dget_create_plist(set->id);
    H5D_layout_t layout = H5Pget_layout(properties);
    bool local = layout != H5D_VIRTUAL && H5Pget_external_count(properties) == 0;
    hsize_t chunk[H5S_MAX_RANK];
    if (layout == H5D_CHUNKED && H5Pget_chunk(properties, H5S_MAX_RANK, chunk) > 0)
        array->fetch_step = chunk[0];
    set->filter_missing = H5Pall_filters_avail(properties) == 0;
    (void)H5Pclose(properties);
    return local;
}

static bool read_shape(hid_t id, fewcast_array *array) {
    hid_t space = H5Dget_space(id);
    hsize_t shape[H5S_MAX_RANK];
    int rank = H5Sget_simple_extent_dims(space, shape, NULL);
    bool usable =
        rank >= 0 && rank <= FEWCAST_MOST_AXES && H5Sget_simple_extent_type(space) != H5S_NULL;
    (void)H5Sclose(space);
    for (; usable && array->rank < (size_t)rank; array->rank++)
        array->shape[array->rank] = shape[array->rank];
    return usable;
}

static fewcast_status describe_dataset(fewcast_reader *reader, hid_t id, fewcast_node *out) {
    dataset *set = fewcast_arena_take(&reader->arena, 1, sizeof *set);
    if (!set) return fewcast_out_of_memory(reader->err);
    *set = (dataset){.id = id};
    fewcast_array array = {.fetch = fetch, .source = set};
    hid_t type = H5Dget_type(id);
    bool strings = H5Tis_variable_str(type) > 0;
    bool known = element_of(type, &array.type);
    (void)H5Tclose(type);
    *out = (fewcast_node){.kind = FEWCAST_NODE_OTHER, .text = "stored in another file"};
    if (!inspect_storage(set, &array)) return FEWCAST_OK;
    out->text = "a dataset of an unsupported type or shape";
    if (!known || !read_shape(id, &array)) return FEWCAST_OK;
    if (strings)
        return array.rank == 1 || (array.rank == 2 && array.shape[1] == 1)
                   ? read_strings(reader, set, array.shape[0], out)
                   : FEWCAST_OK;
    bool netcdf = H5Aexists(id, "DIMENSION_LIST") > 0;
    return fewcast_cf_set_array(reader, read_number, &id, netcdf, array, out);
}

typedef struct {
    fewcast_reader *reader;
    fewcast_node *group;
    int depth;
    fewcast_status status;
} walk;

static fewcast_status describe_group(fewcast_reader *reader, hid_t group, int depth,
                                     fewcast_node *out);

/* Objects stay open until the file closes them. */
static fewcast_status add_object(const walk *state, hid_t object, const char *name) {
    fewcast_reader *reader = state->reader;
    if (object < 0) return refuse_damage(reader->err);
    H5I_type_t kind = H5Iget_type(object);
    if ((kind != H5I_GROUP && kind != H5I_DATASET) ||
        attribute_starts(object, "NAME", "This is a netCDF dimension but not"))
        return FEWCAST_OK;
    fewcast_node *node = fewcast_node_new(&reader->arena, FEWCAST_NODE_NONE);
    if (!fewcast_node_put(&reader->arena, state->group, name, node))
        return fewcast_out_of_memory(reader->err);
    return kind == H5I_GROUP ? describe_group(reader, object, state->depth + 1, node)
                             : describe_dataset(reader, object, node);
}

static herr_t visit_link(hid_t group, const char *name, const H5L_info_t *link, void *context) {
    walk *state = context;
    if (link->type != H5L_TYPE_HARD) return 0;
    state->status = fewcast_reader_spend(state->reader, 4096); /* links can form cycles */
    if (state->status == FEWCAST_OK)
        state->status = add_object(state, H5Oopen(group, name, H5P_DEFAULT), name);
    return state->status != FEWCAST_OK;
}

static fewcast_status describe_group(fewcast_reader *reader, hid_t group, int depth,
                                     fewcast_node *out) {
    if (depth > FEWCAST_DEEPEST_NESTING)
        return fewcast_refuse(reader->err, "the groups are nested more than %d deep",
                              FEWCAST_DEEPEST_NESTING);
    out->kind = FEWCAST_NODE_DICT;
    walk state = {reader, out, depth, FEWCAST_OK};
    if (H5Literate(group, H5_INDEX_NAME, H5_ITER_INC, NULL, visit_link, &state) < 0)
        return refuse_damage(reader->err);
    return state.status;
}

static hid_t open_file(const fewcast_input *input) {
    const fewcast_bytes *bytes = &input->content.bytes;
    hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    (void)H5Pset_fclose_degree(access, H5F_CLOSE_STRONG);
    (void)H5Pset_cache(access, 0, 1, 0, 1); /* every chunk is read once */
#if H5_VERSION_GE(1, 10, 7) && !(H5_VERS_MINOR == 12 && H5_VERS_RELEASE == 0)
    (void)H5Pset_file_locking(access, true, true); /* cluster file systems often have no locks */
#endif
    if (bytes->memory) {
        (void)H5Pset_fapl_core(access, 1 << 20, false);
        (void)H5Pset_file_image(access, (void *)bytes->memory, bytes->size);
    } else {
        (void)H5Pset_fapl_sec2(access);
    }
    /* An image needs a name that no file has. */
    hid_t file = H5Fopen(bytes->memory ? "/dev/null/image" : input->path, H5F_ACC_RDONLY, access);
    (void)H5Pclose(access);
    return file;
}

static fewcast_status check_own_format(fewcast_reader *reader, hid_t file) {
    double version = 0;
    if (!read_number(&file, "format_version", &version) || H5Aexists(file, "fewcast_version") <= 0)
        return FEWCAST_OK;
    if (!attribute_starts(file, "title", "fewcast bank"))
        return fewcast_refuse(reader->err, "this is a result or a calibration, not features");
    if (version <= FEWCAST_BANK_FORMAT) return FEWCAST_OK;
    return fewcast_refuse(reader->err, "the bank has format version %g, and this fewcast reads %d",
                          version, FEWCAST_BANK_FORMAT);
}

fewcast_status fewcast_parse_hdf5(fewcast_reader *reader, fewcast_node *root) {
    session *open = fewcast_reader_hold(reader, sizeof *open, close_session);
    if (!open) return fewcast_out_of_memory(reader->err);
    (void)H5Eget_auto2(H5E_DEFAULT, &open->printer, &open->printer_data);
    (void)H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    open->file = open_file(&reader->input);
    if (open->file < 0)
        return fewcast_refuse(reader->err, "the HDF5 or NetCDF-4 file is cut short, damaged, or "
                                           "still open for writing");
    fewcast_reader_note(reader, "format: %s",
                        H5Aexists(open->file, "_NCProperties") > 0 ? "NetCDF-4" : "HDF5");
    fewcast_status status = check_own_format(reader, open->file);
    return status == FEWCAST_OK ? describe_group(reader, open->file, 0, root) : status;
}
