/* A result file while a sweep or a merge writes it: create it, set its attributes, write its
 * windows, and finish it. */
#ifndef FEWCAST_RESULT_WRITER_H
#define FEWCAST_RESULT_WRITER_H

#include "result/reader.h"

/* Writes the layout's coordinates and defines its variables. As fewcast_netcdf_create. */
fewcast_status fewcast_result_create(const char *path, bool locked,
                                     const fewcast_result_layout *layout, fewcast_netcdf *file,
                                     fewcast_error *err);
/* Sets the attributes that fewcast_result_read_header reads. */
void fewcast_result_set_header(fewcast_netcdf *file, const fewcast_result_header *header);
/* Adds the aggregates and puts the file in its place. They are computed from the stored values in
 * episode order, so a merged file gets the bits of an unsharded one. */
fewcast_status fewcast_result_finish(fewcast_netcdf *file, const fewcast_result_layout *layout,
                                     bool disjoint, fewcast_error *err);

/* About what the result takes on disk. */
double fewcast_result_size(const fewcast_result_layout *layout);

#endif
