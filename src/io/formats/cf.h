/* The attributes that matter in a NetCDF file, whichever library reads it. */
#ifndef FEWCAST_IO_FORMATS_CF_H
#define FEWCAST_IO_FORMATS_CF_H

#include "io/formats/parsers.h"

/* Reads a numeric attribute of one value; false if `owner` has none. */
typedef bool fewcast_attribute_fn(const void *owner, const char *name, double *value);

/* Makes `out` the array, unless its type is unknown. Characters are texts along their last axis,
 * and numbers follow _FillValue, scale_factor and add_offset. With `default_fill`, floats that were
 * never written count as missing. */
fewcast_status fewcast_cf_set_array(fewcast_reader *reader, fewcast_attribute_fn *attribute,
                                    const void *owner, bool default_fill, fewcast_array array,
                                    fewcast_node *out);

#endif
