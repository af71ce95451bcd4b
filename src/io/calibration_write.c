#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <netcdf.h>
#include <stdio.h>
#include <string.h>

#include "io/atomic_file.h"
#include "io/calibration_file.h"
#include "io/netcdf_close.h"

/* Remembers the first NetCDF error, after which every call does nothing. */
typedef struct writer {
    int file, code;
    int ways, shots; /* dimensions */
} writer;

static void put_text(writer *out, int variable, const char *name, const char *text) {
    if (!out->code) out->code = nc_put_att_text(out->file, variable, name, strlen(text), text);
}

static void put_number(writer *out, const char *name, nc_type type, unsigned long long value) {
    if (!out->code) out->code = nc_put_att_ulonglong(out->file, NC_GLOBAL, name, type, 1, &value);
}

static int add_dimension(writer *out, const char *name, size_t length) {
    int dimension = 0;
    if (!out->code) out->code = nc_def_dim(out->file, name, length, &dimension);
    return dimension;
}

static int add_coordinate(writer *out, const char *name, const char *long_name,
                          const fewcast_list *list) {
    int dimension = add_dimension(out, name, list->count);
    int variable = 0;
    if (!out->code) out->code = nc_def_var(out->file, name, NC_INT, 1, &dimension, &variable);
    put_text(out, variable, "long_name", long_name);
    if (!out->code) out->code = nc_put_var_uint(out->file, variable, list->values);
    return dimension;
}

static int add_doubles(writer *out, const char *name, const int *dimensions, int rank,
                       const double *values) {
    const double missing = NAN;
    int variable = 0;
    if (!out->code) out->code = nc_def_var(out->file, name, NC_DOUBLE, rank, dimensions, &variable);
    if (!out->code) out->code = nc_def_var_fill(out->file, variable, NC_FILL, &missing);
    /* A damaged value is then an error, where it would have been a wrong prediction. */
    if (!out->code) out->code = nc_def_var_fletcher32(out->file, variable, NC_FLETCHER32);
    if (!out->code) out->code = nc_put_var_double(out->file, variable, values);
    return variable;
}

static void add_array(writer *out, const fewcast_calibration_array *array) {
    bool per_cell = array->scope == FEWCAST_PER_CELL;
    int dimensions[3] = {out->ways, out->shots};
    int rank = per_cell ? 2 : 0;
    if (array->length > 1 || !per_cell) {
        char name[FEWCAST_ARRAY_NAME + 8];
        (void)snprintf(name, sizeof name, "%s_index", array->name);
        dimensions[rank++] = add_dimension(out, name, array->length);
    }
    int variable = add_doubles(out, array->name, dimensions, rank, array->values);
    put_text(out, variable, "scope", per_cell ? "cell" : "bank");
}

static void add_preprocess(writer *out, const fewcast_calibration *calibration) {
    const fewcast_preprocess *preprocess = &calibration->preprocess;
    fewcast_text steps = {0};
    fewcast_preprocess_format(preprocess, &steps);
    if (steps.failed && !out->code) out->code = NC_ENOMEM;
    put_text(out, NC_GLOBAL, "preprocess", steps.data ? steps.data : "none");
    fewcast_text_free(&steps);

    put_number(out, "features", NC_INT64, calibration->dimensions);
    int feature = add_dimension(out, "feature", calibration->dimensions);
    for (size_t i = 0; i < preprocess->count; i++) {
        if (!preprocess->steps[i].mean) continue;
        char name[FEWCAST_ARRAY_NAME];
        (void)snprintf(name, sizeof name, FEWCAST_STEP_MEAN, i);
        int variable = add_doubles(out, name, &feature, 1, preprocess->steps[i].mean);
        put_text(out, variable, "long_name", "mean that this step of preprocessing takes off");
    }
}

static void add_attributes(writer *out, const fewcast_calibration *calibration,
                           const fewcast_calibration_origin *origin) {
    char hash[17];
    (void)snprintf(hash, sizeof hash, "%016" PRIx64, origin->bank_hash);
    put_text(out, NC_GLOBAL, "Conventions", "CF-1.8");
    put_text(out, NC_GLOBAL, "title", FEWCAST_CALIBRATION_TITLE);
    put_number(out, "format_version", NC_INT, FEWCAST_CALIBRATION_FORMAT);
    put_text(out, NC_GLOBAL, "fewcast_version", FEWCAST_VERSION);
    put_text(out, NC_GLOBAL, "estimators",
             calibration->estimators.data ? calibration->estimators.data : "");
    put_text(out, NC_GLOBAL, "mds",
             calibration->mds == FEWCAST_MDS_CLASSICAL ? "classical" : "smacof");
    put_text(out, NC_GLOBAL, "bank_path", origin->bank);
    put_text(out, NC_GLOBAL, "bank_hash", hash);
    put_number(out, "episodes", NC_UINT64, origin->episodes);
    put_number(out, "seed", NC_UINT64, origin->seed);
}

static int write_file(const fewcast_calibration *calibration,
                      const fewcast_calibration_origin *origin, const char *path) {
    writer out = {0};
    out.code = nc_create(path, NC_NETCDF4 | NC_CLOBBER, &out.file);
    if (out.code) return out.code;
    add_attributes(&out, calibration, origin);
    out.ways = add_coordinate(&out, "ways", "classes in an episode", &calibration->ways);
    out.shots = add_coordinate(&out, "shots", "labelled vectors a class", &calibration->shots);
    add_preprocess(&out, calibration);
    for (size_t i = 0; i < calibration->array_count; i++)
        add_array(&out, &calibration->arrays[i]);
    int closed = fewcast_netcdf_close(out.file);
    return out.code ? out.code : closed;
}

fewcast_status fewcast_calibration_write(const fewcast_calibration *calibration,
                                         const fewcast_calibration_origin *origin, const char *path,
                                         fewcast_error *err) {
    fewcast_atomic_file file = {0};
    fewcast_status status = fewcast_atomic_begin(path, false, &file, err);
    if (status == FEWCAST_OK) {
        errno = 0;
        int code = write_file(calibration, origin, file.temporary);
        /* HDF5 hides a full disk behind an error of its own. */
        bool full = errno == ENOSPC || errno == EDQUOT || errno == EFBIG;
        if (code == NC_ENOMEM)
            status = fewcast_out_of_memory(err);
        else if (code)
            status = fewcast_fail(err, FEWCAST_IO_ERROR, "cannot write %s: %s", path,
                                  full ? strerror(errno) : nc_strerror(code));
    }
    if (status == FEWCAST_OK) status = fewcast_atomic_commit(&file, err);
    fewcast_atomic_clear(&file);
    return status;
}
