/* The classic NetCDF formats. The library is given the bytes and never a path, which it might take
 * for a URL; it then also notices a cut file, where it would otherwise make up zeros. */
#include <netcdf.h>
#include <netcdf_mem.h>
#include <sys/mman.h>

#include "io/formats/cf.h"

typedef struct {
    int file;      /* -1 until open */
    void *mapping; /* NULL when the input is in memory */
    size_t size;
} session;

typedef struct {
    int file, id;
    size_t shape[FEWCAST_MOST_AXES];
} variable;

static void close_session(void *handle) {
    const session *open = handle;
    if (open->file >= 0) (void)nc_close(open->file);
    if (open->mapping) (void)munmap(open->mapping, open->size);
}

static fewcast_status check(int code, fewcast_error *err) {
    if (code == NC_NOERR) return FEWCAST_OK;
    if (code == NC_ENOMEM) return fewcast_out_of_memory(err);
    return fewcast_refuse(err, "the NetCDF file is cut short or damaged");
}

static fewcast_status fetch(const void *source, uint64_t first, uint64_t count, void *out,
                            fewcast_error *err) {
    variable block = *(const variable *)source;
    size_t start[FEWCAST_MOST_AXES] = {first};
    block.shape[0] = count;
    return check(nc_get_vara(block.file, block.id, start, block.shape, out), err);
}

static bool read_number(const void *owner, const char *name, double *value) {
    const variable *var = owner;
    size_t length = 0;
    return nc_inq_attlen(var->file, var->id, name, &length) == NC_NOERR && length == 1 &&
           nc_get_att_double(var->file, var->id, name, value) == NC_NOERR;
}

static fewcast_element_kind kind_of(nc_type type) {
    if (type == NC_CHAR) return FEWCAST_CHARS;
    if (type == NC_FLOAT || type == NC_DOUBLE) return FEWCAST_FLOAT;
    bool is_signed = type == NC_BYTE || type == NC_SHORT || type == NC_INT || type == NC_INT64;
    return is_signed ? FEWCAST_SIGNED : FEWCAST_UNSIGNED;
}

static fewcast_status describe(fewcast_reader *reader, variable *var, fewcast_node *out) {
    int rank = 0;
    int dimensions[FEWCAST_MOST_AXES];
    nc_type type = NC_NAT;
    int code = nc_inq_varndims(var->file, var->id, &rank);
    out->text = "a variable of an unsupported type or shape";
    if (code != NC_NOERR || rank > FEWCAST_MOST_AXES) return check(code, reader->err);
    code = nc_inq_var(var->file, var->id, NULL, &type, NULL, dimensions, NULL);
    fewcast_array array = {.type = {kind_of(type), 0, FEWCAST_HOST_BIG_ENDIAN},
                           .rank = (size_t)rank,
                           .fetch = fetch,
                           .source = var};
    if (code == NC_NOERR) code = nc_inq_type(var->file, type, NULL, &array.type.size);
    for (size_t axis = 0; code == NC_NOERR && axis < array.rank; axis++) {
        code = nc_inq_dimlen(var->file, dimensions[axis], &var->shape[axis]);
        array.shape[axis] = var->shape[axis];
    }
    if (code != NC_NOERR || type > NC_UINT64) return check(code, reader->err);
    return fewcast_cf_set_array(reader, read_number, var, true, array, out);
}

static fewcast_status open_file(fewcast_reader *reader, session *open) {
    const fewcast_bytes *bytes = &reader->input.content.bytes;
    void *memory = (void *)bytes->memory;
    if (!memory) {
        memory = mmap(NULL, bytes->size, PROT_READ, MAP_PRIVATE, bytes->descriptor, 0);
        if (memory == MAP_FAILED) return fewcast_out_of_memory(reader->err);
        open->mapping = memory;
    }
    int file = -1;
    int code = nc_open_mem("bank", NC_NOWRITE, bytes->size, memory, &file);
    if (code == NC_NOERR) open->file = file;
    return check(code, reader->err);
}

fewcast_status fewcast_parse_netcdf(fewcast_reader *reader, fewcast_node *root) {
    fewcast_reader_note(reader, "format: NetCDF, classic");
    session *open = fewcast_reader_hold(reader, sizeof *open, close_session);
    if (!open) return fewcast_out_of_memory(reader->err);
    *open = (session){.file = -1, .size = reader->input.content.size};
    int count = 0;
    fewcast_status status = open_file(reader, open);
    if (status == FEWCAST_OK) status = check(nc_inq_nvars(open->file, &count), reader->err);
    root->kind = FEWCAST_NODE_DICT;
    for (int id = 0; status == FEWCAST_OK && id < count; id++) {
        char name[NC_MAX_NAME + 1];
        status = check(nc_inq_varname(open->file, id, name), reader->err);
        if (status != FEWCAST_OK) break;
        variable *var = fewcast_arena_take(&reader->arena, 1, sizeof *var);
        fewcast_node *node = fewcast_node_new(&reader->arena, FEWCAST_NODE_OTHER);
        if (!var || !fewcast_node_put(&reader->arena, root, name, node))
            return fewcast_out_of_memory(reader->err);
        *var = (variable){.file = open->file, .id = id};
        status = describe(reader, var, node);
    }
    return status;
}
