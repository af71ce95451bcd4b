#include "io/netcdf_file.h"

#include <assert.h>
#include <errno.h>
#include <hdf5.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

enum { MOST_OPEN_FILES = 64 };

void fewcast_netcdf_prepare(void) {
    (void)H5dont_atexit();
}

bool fewcast_netcdf_check(fewcast_netcdf *file, int code) {
    if (file->code == NC_NOERR && code != NC_NOERR) {
        file->code = code;
        file->cause = errno;
    }
    return file->code == NC_NOERR;
}

fewcast_status fewcast_netcdf_status(const fewcast_netcdf *file, fewcast_error *err) {
    if (file->code == NC_NOERR) return FEWCAST_OK;
    if (file->code == NC_ENOMEM) return fewcast_out_of_memory(err);
    /* For a full disk NetCDF says "HDF error" or "Permission denied"; errno knows better. */
    int cause = file->cause;
    bool known = cause == ENOSPC || cause == EDQUOT || cause == EFBIG || cause == EIO;
    return fewcast_fail(err, FEWCAST_IO_ERROR, "cannot write %s: %s", file->path,
                        known ? strerror(cause) : nc_strerror(file->code));
}

fewcast_status fewcast_netcdf_create(const char *path, bool locked, const char *title, int format,
                                     fewcast_netcdf *file, fewcast_error *err) {
    *file = (fewcast_netcdf){.path = path};
    fewcast_status status = fewcast_atomic_begin(path, locked, &file->target, err);
    if (status != FEWCAST_OK) return status;
    errno = 0;
    file->open = fewcast_netcdf_check(
        file, nc_create(file->target.temporary, NC_NETCDF4 | NC_CLOBBER, &file->id));
    /* Filling what is about to be written would double the work. */
    if (file->open) fewcast_netcdf_check(file, nc_set_fill(file->id, NC_NOFILL, NULL));
    fewcast_netcdf_set_text(file, NC_GLOBAL, "Conventions", "CF-1.8");
    fewcast_netcdf_set_text(file, NC_GLOBAL, "title", title);
    fewcast_netcdf_set(file, "format_version", NC_INT, 1, &format);
    fewcast_netcdf_set_text(file, NC_GLOBAL, "fewcast_version", FEWCAST_VERSION);
    return fewcast_netcdf_status(file, err);
}

static hid_t find_hdf5_file(const char *path) {
    hid_t open[MOST_OPEN_FILES];
    ssize_t count = H5Fget_obj_ids(H5F_OBJ_ALL, H5F_OBJ_FILE, MOST_OPEN_FILES, open);
    for (ssize_t i = 0; i < count; i++) {
        char name[FILENAME_MAX];
        if (H5Fget_name(open[i], name, sizeof name) > 0 && strcmp(name, path) == 0) return open[i];
    }
    return -1;
}

/* When HDF5 fails to close a file, NetCDF goes on to inspect what HDF5 has freed, and crashes. So a
 * file that has failed is left open, a sound one is synced first, and a second reference keeps the
 * last write, of the superblock, for us to make. */
static void close_file(fewcast_netcdf *file) {
    bool sound = file->open && !file->code && fewcast_netcdf_check(file, nc_sync(file->id));
    file->open = false;
    if (!sound) return;
    hid_t held = find_hdf5_file(file->target.temporary);
    bool holding = held >= 0 && H5Iinc_ref(held) >= 0;
    if (fewcast_netcdf_check(file, nc_close(file->id)) && holding && H5Fclose(held) < 0)
        fewcast_netcdf_check(file, NC_EHDFERR);
}

fewcast_status fewcast_netcdf_commit(fewcast_netcdf *file, fewcast_error *err) {
    close_file(file);
    fewcast_status status = fewcast_netcdf_status(file, err);
    return status == FEWCAST_OK ? fewcast_atomic_commit(&file->target, err) : status;
}

void fewcast_netcdf_clear(fewcast_netcdf *file) {
    close_file(file);
    fewcast_atomic_clear(&file->target);
    *file = (fewcast_netcdf){0};
}

void fewcast_netcdf_dimension(fewcast_netcdf *file, const char *name, size_t length) {
    if (!file->code) fewcast_netcdf_check(file, nc_def_dim(file->id, name, length, &(int){0}));
}

static int find_dimensions(fewcast_netcdf *file, const char *names, int *ids) {
    int rank = 0;
    while (*names && !file->code) {
        assert(rank < FEWCAST_MOST_RANK);
        char name[NC_MAX_NAME + 1];
        int length = (int)strcspn(names, " ");
        (void)snprintf(name, sizeof name, "%.*s", length, names);
        fewcast_netcdf_check(file, nc_inq_dimid(file->id, name, &ids[rank++]));
        names += length + (names[length] == ' ');
    }
    return rank;
}

int fewcast_netcdf_define(fewcast_netcdf *file, const fewcast_netcdf_variable *variable) {
    int ids[FEWCAST_MOST_RANK];
    int rank = find_dimensions(file, variable->dimensions, ids);
    nc_type type = variable->type;
    int id = 0;
    int code = file->code ? file->code : nc_def_var(file->id, variable->name, type, rank, ids, &id);
    if (!code && variable->chunk)
        code = nc_def_var_chunking(file->id, id, NC_CHUNKED, variable->chunk);
    /* Each chunk is written once, so a cache would only take memory. */
    if (!code && variable->chunk) code = nc_set_var_chunk_cache(file->id, id, 1, 1, 1);
    if (!code && variable->checksum) code = nc_def_var_fletcher32(file->id, id, NC_FLETCHER32);
    if (!code && (variable->chunk || variable->checksum))
        code = nc_def_var_fill(file->id, id, NC_FILL, NULL);
    if (!code && (type == NC_FLOAT || type == NC_DOUBLE))
        code = nc_put_att_double(file->id, id, "_FillValue", type, 1, &(double){NAN});
    fewcast_netcdf_check(file, code);
    fewcast_netcdf_set_text(file, id, "long_name", variable->long_name);
    fewcast_netcdf_set_text(file, id, "units", variable->units);
    return id;
}

int fewcast_netcdf_add_doubles(fewcast_netcdf *file, const fewcast_netcdf_variable *variable,
                               const double *values) {
    int id = fewcast_netcdf_define(file, variable);
    if (!file->code) fewcast_netcdf_check(file, nc_put_var_double(file->id, id, values));
    return id;
}

void fewcast_netcdf_add_counts(fewcast_netcdf *file, const fewcast_netcdf_variable *variable,
                               const uint32_t *values) {
    int id = fewcast_netcdf_define(file, variable);
    if (!file->code) fewcast_netcdf_check(file, nc_put_var_uint(file->id, id, values));
}

void fewcast_netcdf_add_strings(fewcast_netcdf *file, const fewcast_netcdf_variable *variable,
                                char *const *values) {
    int id = fewcast_netcdf_define(file, variable);
    if (!file->code) fewcast_netcdf_check(file, nc_put_var(file->id, id, values));
}

void fewcast_netcdf_put(fewcast_netcdf *file, int variable, const size_t *start,
                        const size_t *count, const void *values) {
    if (!file->code)
        fewcast_netcdf_check(file, nc_put_vara(file->id, variable, start, count, values));
}

void fewcast_netcdf_set_text(fewcast_netcdf *file, int variable, const char *name,
                             const char *text) {
    if (text && !file->code)
        fewcast_netcdf_check(file, nc_put_att_text(file->id, variable, name, strlen(text), text));
}

void fewcast_netcdf_set_count(fewcast_netcdf *file, const char *name, nc_type type,
                              uint64_t count) {
    unsigned long long wide = count;
    if (!file->code)
        fewcast_netcdf_check(file, nc_put_att_ulonglong(file->id, NC_GLOBAL, name, type, 1, &wide));
}

void fewcast_netcdf_set(fewcast_netcdf *file, const char *name, nc_type type, size_t count,
                        const void *values) {
    if (!file->code)
        fewcast_netcdf_check(file, nc_put_att(file->id, NC_GLOBAL, name, type, count, values));
}
