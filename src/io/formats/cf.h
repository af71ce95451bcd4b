/* The attributes that matter in a NetCDF file, whichever library reads it. */
#ifndef FEWCAST_IO_FORMATS_CF_H
#define FEWCAST_IO_FORMATS_CF_H

#include "io/formats/parsers.h"

/* Reads a numeric attribute of one value; false if `owner` has none. */
typedef bool fewcast_attribute_fn(const void *owner, const char *name, double *value);

/* Sets array->packing from _FillValue, scale_factor and add_offset. With `default_fill`, floats
 * that were never written count as missing. */
fewcast_status fewcast_cf_packing(fewcast_reader *reader, fewcast_attribute_fn *attribute,
                                  const void *owner, bool default_fill, fewcast_array *array);

/* NetCDF's characters are texts along their last axis. */
void fewcast_cf_join_characters(fewcast_array *array);

#endif
