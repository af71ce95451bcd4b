/* A result file while it is written, by a sweep or by a merge. The first NetCDF failure is
 * remembered and makes the later calls do nothing, so a writer checks once, at the end. */
#ifndef FEWCAST_RESULT_RESULT_FILE_H
#define FEWCAST_RESULT_RESULT_FILE_H

#include <netcdf.h>

#include "io/atomic_file.h"
#include "result/journal.h"

/* Starts as {0}. */
typedef struct fewcast_result_file {
    fewcast_atomic_file target;
    int id;
    bool open;
    int code, cause; /* the first failure, as NetCDF and as errno told it */
} fewcast_result_file;

/* After a failed write HDF5's exit handler can crash. A program that writes results calls this
 * before it opens any file. */
void fewcast_result_files_prepare(void);

/* `locked` is as for fewcast_atomic_begin. */
fewcast_status fewcast_result_create(const char *path, bool locked, fewcast_result_file *file,
                                     fewcast_error *err);
/* Adds the scores and puts the file in its place. `student` is as for fewcast_tally_score. */
fewcast_status fewcast_result_finish(fewcast_result_file *file, bool student, fewcast_error *err);
/* Removes a file that was not finished. */
void fewcast_result_file_clear(fewcast_result_file *file);

/* Takes a NetCDF call's return value. True while nothing has failed. */
bool fewcast_result_check(fewcast_result_file *file, int code);
fewcast_status fewcast_result_status(const fewcast_result_file *file, fewcast_error *err);

void fewcast_result_add_dimension(fewcast_result_file *file, const char *name, size_t length);
/* `dimensions` are names parted by spaces; `units` may be NULL. */
void fewcast_result_add_variable(fewcast_result_file *file, const char *name, nc_type type,
                                 const char *dimensions, const char *long_name, const char *units);
/* Global attributes. Numbers are converted to `type`. */
void fewcast_result_set_text(fewcast_result_file *file, const char *name, const char *text);
void fewcast_result_set_count(fewcast_result_file *file, const char *name, nc_type type,
                              uint64_t value);
void fewcast_result_set_seconds(fewcast_result_file *file, const char *name, double seconds);
void fewcast_result_set_usage(fewcast_result_file *file, const fewcast_usage *usage);

/* The variable's id; -1 after a failure. */
int fewcast_result_variable(fewcast_result_file *file, const char *name);
/* 0 when there is no such dimension. */
size_t fewcast_result_length(const fewcast_result_file *file, const char *dimension);

#endif
