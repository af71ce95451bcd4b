#include "io/bank_file.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/memory.h"
#include "io/netcdf_file.h"

enum { CHUNK_VALUES = 1 << 18 };

static void add_features(fewcast_netcdf *file, const fewcast_bank *bank) {
    size_t rows = fewcast_min(bank->rows, 1 + CHUNK_VALUES / bank->dimensions);
    int id = fewcast_netcdf_define(
        file,
        &(fewcast_netcdf_variable){"features", bank->offset ? NC_DOUBLE : NC_FLOAT, "row dimension",
                                   "feature vectors", .chunk = (size_t[]){rows, bank->dimensions},
                                   .checksum = true});
    if (!bank->offset) {
        fewcast_netcdf_put(file, id, (size_t[]){0, 0}, (size_t[]){bank->rows, bank->dimensions},
                           bank->values);
        return;
    }
    double *chunk = fewcast_alloc(rows, bank->dimensions * sizeof *chunk);
    if (!chunk) fewcast_netcdf_check(file, NC_ENOMEM);
    for (size_t first = 0; chunk && !file->code && first < bank->rows; first += rows) {
        const size_t count[2] = {fewcast_min(rows, bank->rows - first), bank->dimensions};
        for (size_t i = 0; i < count[0]; i++)
            fewcast_bank_row(bank, first + i, chunk + i * bank->dimensions);
        fewcast_netcdf_put(file, id, (size_t[]){first, 0}, count, chunk);
    }
    free(chunk);
}

static fewcast_status write_netcdf(const fewcast_bank *bank, const char *source, const char *path,
                                   fewcast_error *err) {
    static const fewcast_netcdf_variable labels = {
        "labels", NC_INT, "row", "position of the row's class in class_names", .checksum = true};
    static const fewcast_netcdf_variable names = {"class_names", NC_STRING, .dimensions = "class"};
    fewcast_netcdf file;
    fewcast_status status =
        fewcast_netcdf_create(path, false, "fewcast bank", FEWCAST_BANK_FORMAT, &file, err);
    if (status == FEWCAST_OK) {
        fewcast_netcdf_set_text(&file, NC_GLOBAL, "source", source);
        fewcast_netcdf_dimension(&file, "row", bank->rows);
        fewcast_netcdf_dimension(&file, "dimension", bank->dimensions);
        fewcast_netcdf_dimension(&file, "class", bank->classes);
        add_features(&file, bank);
        fewcast_netcdf_add_counts(&file, &labels, bank->labels);
        fewcast_netcdf_add_strings(&file, &names, bank->class_names);
        status = fewcast_netcdf_commit(&file, err);
    }
    fewcast_netcdf_clear(&file);
    return status;
}

fewcast_status fewcast_bank_write(const fewcast_bank *bank, const char *source, const char *path,
                                  fewcast_error *err) {
    const char *extension = strrchr(path, '.');
    if (!extension || strcasecmp(extension, ".npz") != 0)
        return write_netcdf(bank, source, path, err);
    fewcast_atomic_file file = {0};
    fewcast_status status = fewcast_atomic_begin(path, false, &file, err);
    int cause = status == FEWCAST_OK ? fewcast_bank_write_npz(bank, file.temporary) : 0;
    if (cause == ENOMEM)
        status = fewcast_out_of_memory(err);
    else if (cause)
        status = fewcast_fail(err, FEWCAST_IO_ERROR, "cannot write %s: %s", path, strerror(cause));
    if (status == FEWCAST_OK) status = fewcast_atomic_commit(&file, err);
    fewcast_atomic_clear(&file);
    return status;
}
