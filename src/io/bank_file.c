#include "io/bank_file.h"

#include <errno.h>
#include <math.h>
#include <netcdf.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/memory.h"
#include "io/atomic_file.h"
#include "io/netcdf_close.h"

enum { CHUNK_VALUES = 1 << 18 };

typedef struct {
    int file, features, labels, names;
    size_t chunk_rows;
} bank_ids;

static int put_attributes(const bank_ids *ids, const char *source) {
    const struct {
        int variable;
        const char *name, *text;
    } texts[] = {{NC_GLOBAL, "Conventions", "CF-1.8"},
                 {NC_GLOBAL, "title", "fewcast bank"},
                 {NC_GLOBAL, "fewcast_version", FEWCAST_VERSION},
                 {NC_GLOBAL, "source", source},
                 {ids->features, "long_name", "feature vectors"},
                 {ids->labels, "long_name", "position of the row's class in class_names"}};
    const int version = FEWCAST_BANK_FORMAT;
    int code = nc_put_att_int(ids->file, NC_GLOBAL, "format_version", NC_INT, 1, &version);
    for (size_t i = 0; !code && i < sizeof texts / sizeof *texts; i++)
        code = nc_put_att_text(ids->file, texts[i].variable, texts[i].name, strlen(texts[i].text),
                               texts[i].text);
    return code;
}

static int define_variables(const fewcast_bank *bank, bank_ids *ids) {
    int file = ids->file;
    int axes[2] = {0};
    int class_axis = 0;
    const size_t chunk[2] = {ids->chunk_rows, bank->dimensions};
    const double missing = NAN;
    const float missing_float = NAN;
    int code = nc_def_dim(file, "row", bank->rows, &axes[0]);
    if (!code) code = nc_def_dim(file, "dimension", bank->dimensions, &axes[1]);
    if (!code) code = nc_def_dim(file, "class", bank->classes, &class_axis);
    if (!code)
        code = nc_def_var(file, "features", bank->offset ? NC_DOUBLE : NC_FLOAT, 2, axes,
                          &ids->features);
    if (!code)
        code = nc_def_var_fill(file, ids->features, NC_FILL,
                               bank->offset ? (const void *)&missing : &missing_float);
    if (!code) code = nc_def_var_chunking(file, ids->features, NC_CHUNKED, chunk);
    if (!code) code = nc_def_var(file, "labels", NC_INT, 1, axes, &ids->labels);
    /* Damage is then an error, where it would have been a wrong result. */
    if (!code) code = nc_def_var_fletcher32(file, ids->features, NC_FLETCHER32);
    if (!code) code = nc_def_var_fletcher32(file, ids->labels, NC_FLETCHER32);
    return code ? code : nc_def_var(file, "class_names", NC_STRING, 1, &class_axis, &ids->names);
}

static int put_features(const fewcast_bank *bank, const bank_ids *ids) {
    if (!bank->offset) return nc_put_var_float(ids->file, ids->features, bank->values);
    double *block = fewcast_alloc(ids->chunk_rows, bank->dimensions * sizeof *block);
    int code = block ? NC_NOERR : NC_ENOMEM;
    for (size_t first = 0; !code && first < bank->rows; first += ids->chunk_rows) {
        const size_t start[2] = {first, 0};
        const size_t count[2] = {fewcast_min(ids->chunk_rows, bank->rows - first),
                                 bank->dimensions};
        for (size_t i = 0; i < count[0]; i++)
            fewcast_bank_row(bank, first + i, block + i * bank->dimensions);
        code = nc_put_vara_double(ids->file, ids->features, start, count, block);
    }
    free(block);
    return code;
}

/* Returns 0, a NetCDF code, or an errno value: nc_strerror takes both. */
static int write_netcdf(const fewcast_bank *bank, const char *source, const char *path) {
    bank_ids ids = {.chunk_rows = fewcast_min(bank->rows, 1 + CHUNK_VALUES / bank->dimensions)};
    errno = 0;
    int code = nc_create(path, NC_NETCDF4 | NC_CLOBBER, &ids.file);
    if (!code) {
        code = define_variables(bank, &ids);
        if (!code) code = put_attributes(&ids, source);
        if (!code) code = put_features(bank, &ids);
        if (!code) code = nc_put_var_uint(ids.file, ids.labels, bank->labels);
        if (!code) code = nc_put_var_string(ids.file, ids.names, (const char **)bank->class_names);
        int closed = fewcast_netcdf_close(ids.file);
        if (!code) code = closed;
    }
    /* HDF5 hides a full disk behind an error of its own. */
    return code && (errno == ENOSPC || errno == EDQUOT || errno == EFBIG) ? errno : code;
}

fewcast_status fewcast_bank_write(const fewcast_bank *bank, const char *source, const char *path,
                                  fewcast_error *err) {
    const char *extension = strrchr(path, '.');
    fewcast_atomic_file file = {0};
    fewcast_status status = fewcast_atomic_begin(path, false, &file, err);
    if (status == FEWCAST_OK) {
        int code = extension && strcasecmp(extension, ".npz") == 0
                       ? fewcast_bank_write_npz(bank, file.temporary)
                       : write_netcdf(bank, source, file.temporary);
        if (code == NC_ENOMEM || code == ENOMEM)
            status = fewcast_out_of_memory(err);
        else if (code)
            status =
                fewcast_fail(err, FEWCAST_IO_ERROR, "cannot write %s: %s", path, nc_strerror(code));
    }
    if (status == FEWCAST_OK) status = fewcast_atomic_commit(&file, err);
    fewcast_atomic_clear(&file);
    return status;
}
