/* When HDF5 fails to close a file, NetCDF goes on to inspect what HDF5 has freed. So everything is
 * synced first, and a second reference keeps the last write, of the superblock, for us to make. */
#include "io/netcdf_close.h"

#include <hdf5.h>
#include <limits.h>
#include <netcdf.h>
#include <string.h>

enum { MOST_OPEN_FILES = 64 };

static hid_t find_hdf5_file(int file) {
    char path[PATH_MAX];
    size_t length = 0;
    if (nc_inq_path(file, &length, NULL) != NC_NOERR || length >= sizeof path ||
        nc_inq_path(file, NULL, path) != NC_NOERR)
        return -1;
    hid_t open[MOST_OPEN_FILES];
    ssize_t count = H5Fget_obj_ids(H5F_OBJ_ALL, H5F_OBJ_FILE, MOST_OPEN_FILES, open);
    for (ssize_t i = 0; i < count; i++) {
        char name[PATH_MAX];
        if (H5Fget_name(open[i], name, sizeof name) > 0 && strcmp(name, path) == 0) return open[i];
    }
    return -1;
}

int fewcast_netcdf_close(int file) {
    int code = nc_sync(file);
    if (code != NC_NOERR) return code;
    hid_t held = find_hdf5_file(file);
    if (held < 0 || H5Iinc_ref(held) < 0) return nc_close(file);
    code = nc_close(file);
    return code == NC_NOERR && H5Fclose(held) < 0 ? NC_EHDFERR : code;
}
