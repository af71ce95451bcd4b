#include "io/formats/cf.h"

#include <math.h>
#include <netcdf.h>

fewcast_status fewcast_cf_set_array(fewcast_reader *reader, fewcast_attribute_fn *attribute,
                                    const void *owner, bool default_fill, fewcast_array array,
                                    fewcast_node *out) {
    if (array.type.kind == FEWCAST_CHARS && array.type.size == 1 && array.rank == 2) {
        array.type.size = array.shape[1];
        array.rank = 1;
    }
    if (!fewcast_element_is_known(array.type)) return FEWCAST_OK;
    fewcast_array_set_strides(&array, false);
    fewcast_packing packing = {.scale = 1, .fill = NC_FILL_DOUBLE};
    packing.has_fill = attribute(owner, "_FillValue", &packing.fill) ||
                       attribute(owner, "missing_value", &packing.fill) ||
                       (default_fill && array.type.kind == FEWCAST_FLOAT);
    packing.has_fill = packing.has_fill && !isnan(packing.fill);
    packing.scaled = attribute(owner, "scale_factor", &packing.scale);
    packing.scaled = attribute(owner, "add_offset", &packing.shift) || packing.scaled;
    if (fewcast_array_is_numeric(&array) && (packing.has_fill || packing.scaled)) {
        array.packing = fewcast_arena_copy(&reader->arena, &packing, sizeof packing);
        if (!array.packing) return fewcast_out_of_memory(reader->err);
    }
    return fewcast_node_set_array(&reader->arena, out, &array, NULL, reader->err);
}
