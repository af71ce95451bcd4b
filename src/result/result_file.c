#include "result/result_file.h"

#include <errno.h>
#include <hdf5.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "io/netcdf_close.h"
#include "result/result_scores.h"
#include "result/study_summary.h"

enum { MOST_DIMENSIONS = 5 };

void fewcast_result_files_prepare(void) {
    (void)H5dont_atexit();
}

bool fewcast_result_check(fewcast_result_file *file, int code) {
    if (file->code == NC_NOERR && code != NC_NOERR) {
        file->code = code;
        file->cause = errno;
    }
    return file->code == NC_NOERR;
}

fewcast_status fewcast_result_status(const fewcast_result_file *file, fewcast_error *err) {
    if (file->code == NC_NOERR) return FEWCAST_OK;
    /* For a full disk NetCDF says "HDF error" or "Permission denied"; errno knows better. */
    int cause = file->cause;
    bool known = cause == ENOSPC || cause == EDQUOT || cause == EFBIG || cause == EIO;
    return fewcast_fail(err, FEWCAST_IO_ERROR, "cannot write %s: %s", file->target.path,
                        known ? strerror(cause) : nc_strerror(file->code));
}

fewcast_status fewcast_result_create(const char *path, bool locked, fewcast_result_file *file,
                                     fewcast_error *err) {
    *file = (fewcast_result_file){0};
    fewcast_status status = fewcast_atomic_begin(path, locked, &file->target, err);
    if (status != FEWCAST_OK) return status;
    errno = 0;
    file->open = fewcast_result_check(
        file, nc_create(file->target.temporary, NC_NETCDF4 | NC_CLOBBER, &file->id));
    /* Every value is written, so filling first would only double the work. */
    if (file->open) fewcast_result_check(file, nc_set_fill(file->id, NC_NOFILL, NULL));
    return fewcast_result_status(file, err);
}

fewcast_status fewcast_result_finish(fewcast_result_file *file, bool student, fewcast_error *err) {
    fewcast_atomic_start_sync(&file->target);
    fewcast_status status = fewcast_result_add_scores(file, student, err);
    if (status != FEWCAST_OK) return status;
    bool study = nc_inq_attid(file->id, NC_GLOBAL, "study", NULL) == NC_NOERR;
    file->open = false;
    fewcast_result_check(file, fewcast_netcdf_close(file->id));
    status = fewcast_result_status(file, err);
    if (status == FEWCAST_OK && study)
        status = fewcast_study_summary_store(file->target.temporary, err);
    return status == FEWCAST_OK ? fewcast_atomic_commit(&file->target, err) : status;
}

void fewcast_result_file_clear(fewcast_result_file *file) {
    /* Closing a file that could not be written can crash HDF5, so that one is left open. */
    if (file->open && file->code == NC_NOERR) (void)fewcast_netcdf_close(file->id);
    fewcast_atomic_clear(&file->target);
    *file = (fewcast_result_file){0};
}

void fewcast_result_add_dimension(fewcast_result_file *file, const char *name, size_t length) {
    int dimension = 0;
    if (file->code == NC_NOERR)
        fewcast_result_check(file, nc_def_dim(file->id, name, length, &dimension));
}

static int find_dimensions(fewcast_result_file *file, const char *names, int *ids) {
    int count = 0;
    while (*names && count < MOST_DIMENSIONS) {
        char name[NC_MAX_NAME + 1];
        int length = (int)strcspn(names, " ");
        (void)snprintf(name, sizeof name, "%.*s", length, names);
        fewcast_result_check(file, nc_inq_dimid(file->id, name, &ids[count++]));
        names += length + (names[length] == ' ');
    }
    return count;
}

static void set_text(fewcast_result_file *file, int variable, const char *name, const char *text) {
    if (text && file->code == NC_NOERR)
        fewcast_result_check(file, nc_put_att_text(file->id, variable, name, strlen(text), text));
}

void fewcast_result_add_variable(fewcast_result_file *file, const char *name, nc_type type,
                                 const char *dimensions, const char *long_name, const char *units) {
    int ids[MOST_DIMENSIONS];
    int count = find_dimensions(file, dimensions, ids);
    int variable = 0;
    if (file->code != NC_NOERR ||
        !fewcast_result_check(file, nc_def_var(file->id, name, type, count, ids, &variable)))
        return;
    double missing = NAN;
    if (type == NC_FLOAT || type == NC_DOUBLE)
        fewcast_result_check(
            file, nc_put_att_double(file->id, variable, "_FillValue", type, 1, &missing));
    set_text(file, variable, "long_name", long_name);
    set_text(file, variable, "units", units);
}

void fewcast_result_set_text(fewcast_result_file *file, const char *name, const char *text) {
    set_text(file, NC_GLOBAL, name, text);
}

void fewcast_result_set_count(fewcast_result_file *file, const char *name, nc_type type,
                              uint64_t value) {
    unsigned long long wide = value;
    if (file->code == NC_NOERR)
        fewcast_result_check(file, nc_put_att_ulonglong(file->id, NC_GLOBAL, name, type, 1, &wide));
}

void fewcast_result_set_seconds(fewcast_result_file *file, const char *name, double seconds) {
    if (file->code == NC_NOERR)
        fewcast_result_check(file,
                             nc_put_att_double(file->id, NC_GLOBAL, name, NC_DOUBLE, 1, &seconds));
}

void fewcast_result_set_usage(fewcast_result_file *file, const fewcast_usage *usage) {
    fewcast_result_set_count(file, "ranks", NC_INT, usage->ranks);
    fewcast_result_set_count(file, "runs", NC_INT, usage->runs);
    fewcast_result_set_seconds(file, "wall_seconds", usage->wall_seconds);
    fewcast_result_set_seconds(file, "core_seconds", usage->core_seconds);
}

int fewcast_result_variable(fewcast_result_file *file, const char *name) {
    int variable = -1;
    if (file->code == NC_NOERR) fewcast_result_check(file, nc_inq_varid(file->id, name, &variable));
    return variable;
}

size_t fewcast_result_length(const fewcast_result_file *file, const char *dimension) {
    int id = 0;
    size_t length = 0;
    if (nc_inq_dimid(file->id, dimension, &id) == NC_NOERR)
        (void)nc_inq_dimlen(file->id, id, &length);
    return length;
}
