#include "io/formats/cf.h"

#include <math.h>
#include <netcdf.h>

fewcast_status fewcast_cf_packing(fewcast_reader *reader, fewcast_attribute_fn *attribute,
                                  const void *owner, bool default_fill, fewcast_array *array) {
    if (!fewcast_array_is_numeric(array)) return FEWCAST_OK;
    fewcast_packing packing = {.scale = 1, .fill = NC_FILL_DOUBLE};
    packing.has_fill = attribute(owner, "_FillValue", &packing.fill) ||
                       attribute(owner, "missing_value", &packing.fill) ||
                       (default_fill && array->type.kind == FEWCAST_FLOAT);
    packing.has_fill = packing.has_fill && !isnan(packing.fill);
    packing.scaled = attribute(owner, "scale_factor", &packing.scale);
    packing.scaled = attribute(owner, "add_offset", &packing.shift) || packing.scaled;
    if (!packing.has_fill && !packing.scaled) return FEWCAST_OK;
    array->packing = fewcast_arena_copy(&reader->arena, &packing, sizeof packing);
    return array->packing ? FEWCAST_OK : fewcast_out_of_memory(reader->err);
}

void fewcast_cf_join_characters(fewcast_array *array) {
    if (array->type.kind != FEWCAST_CHARS || array->type.size != 1 || array->rank != 2) return;
    array->type.size = array->shape[1];
    array->rank = 1;
}
