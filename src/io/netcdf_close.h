/* Closing a NetCDF-4 file that was written. */
#ifndef FEWCAST_IO_NETCDF_CLOSE_H
#define FEWCAST_IO_NETCDF_CLOSE_H

/* nc_close, except that a failed write is returned, with errno set, where nc_close would crash.
 * After a failure the file may still be open, and must not be used or closed again. */
int fewcast_netcdf_close(int file);

#endif
