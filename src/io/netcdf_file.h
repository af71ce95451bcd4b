/* The writer of every NetCDF-4 file: banks, calibrations and results. The first failure is
 * remembered and makes the later calls do nothing, so a caller checks once, at the end. */
#ifndef FEWCAST_IO_NETCDF_FILE_H
#define FEWCAST_IO_NETCDF_FILE_H

#include <netcdf.h>
#include <stdint.h>

#include "io/atomic_file.h"

enum { FEWCAST_MOST_RANK = 8 };

/* Starts as {0}. */
typedef struct fewcast_netcdf {
    const char *path; /* borrowed */
    fewcast_atomic_file target;
    int id;
    bool open;
    int code, cause; /* the first failure, as NetCDF and as errno told it */
} fewcast_netcdf;

typedef struct fewcast_netcdf_variable {
    const char *name;
    nc_type type;
    const char *dimensions;        /* names parted by spaces */
    const char *long_name, *units; /* may be NULL */
    /* NULL, or a length a dimension. A chunk that is never written takes no disk, and is NaN. */
    const size_t *chunk;
    bool checksum; /* damage is then an error, where it would have been a wrong value */
} fewcast_netcdf_variable;

/* After a failed write HDF5's exit handler can crash. A program that writes NetCDF calls this
 * before it opens any file. */
void fewcast_netcdf_prepare(void);

/* Writes aside until the commit. `locked` is as for fewcast_atomic_begin. The caller clears the
 * file, on failure too. */
fewcast_status fewcast_netcdf_create(const char *path, bool locked, const char *title, int format,
                                     fewcast_netcdf *file, fewcast_error *err);
fewcast_status fewcast_netcdf_commit(fewcast_netcdf *file, fewcast_error *err);
/* Removes a file that was not committed. */
void fewcast_netcdf_clear(fewcast_netcdf *file);

/* Takes a NetCDF call's return value. True while nothing has failed. */
bool fewcast_netcdf_check(fewcast_netcdf *file, int code);
fewcast_status fewcast_netcdf_status(const fewcast_netcdf *file, fewcast_error *err);

void fewcast_netcdf_dimension(fewcast_netcdf *file, const char *name, size_t length);
/* Returns the variable's id. The caller must write every value of a variable without chunks. */
int fewcast_netcdf_define(fewcast_netcdf *file, const fewcast_netcdf_variable *variable);
/* Defines a variable and writes all of it. Numbers are converted to its type. */
int fewcast_netcdf_add_doubles(fewcast_netcdf *file, const fewcast_netcdf_variable *variable,
                               const double *values);
void fewcast_netcdf_add_counts(fewcast_netcdf *file, const fewcast_netcdf_variable *variable,
                               const uint32_t *values);
void fewcast_netcdf_add_strings(fewcast_netcdf *file, const fewcast_netcdf_variable *variable,
                                char *const *values);
/* `values` have the variable's own type. */
void fewcast_netcdf_put(fewcast_netcdf *file, int variable, const size_t *start,
                        const size_t *count, const void *values);

/* An attribute of a variable, or of NC_GLOBAL. NULL text sets nothing. */
void fewcast_netcdf_set_text(fewcast_netcdf *file, int variable, const char *name,
                             const char *text);
/* Global attributes. The count is converted to `type`; the `values` have it. */
void fewcast_netcdf_set_count(fewcast_netcdf *file, const char *name, nc_type type, uint64_t count);
void fewcast_netcdf_set(fewcast_netcdf *file, const char *name, nc_type type, size_t count,
                        const void *values);

#endif
