#include "result/result_header.h"

#include <netcdf.h>

/* False unless the attribute is one number from `least` to `most`. */
static bool read_number(const fewcast_result *result, const char *name, double least, double most,
                        double *value) {
    size_t length = 0;
    return nc_inq_attlen(result->file, NC_GLOBAL, name, &length) == NC_NOERR && length == 1 &&
           nc_get_att_double(result->file, NC_GLOBAL, name, value) == NC_NOERR && *value >= least &&
           *value <= most;
}

static fewcast_status lacks(const fewcast_result *result, const char *name, fewcast_error *err) {
    return fewcast_fail(err, FEWCAST_BAD_INPUT, "%s has no valid attribute %s", result->path, name);
}

fewcast_status fewcast_result_read_header(const fewcast_result *result, fewcast_result_header *out,
                                          fewcast_error *err) {
    *out = (fewcast_result_header){0};
    fewcast_status status = fewcast_result_attribute(result, "fingerprint", &out->fingerprint, err);
    if (status != FEWCAST_OK) return status;
    if (!out->fingerprint) return lacks(result, "fingerprint", err);
    double value = 0;
    if (!read_number(result, "shard_count", 1, UINT32_MAX, &value))
        return lacks(result, "shard_count", err);
    out->shard_count = (uint32_t)value;
    if (!read_number(result, "shard", 0, out->shard_count - 1, &value))
        return lacks(result, "shard", err);
    out->shard = (uint32_t)value;
    if (!read_number(result, "total_episodes", 0, 0x1p53, &value))
        return lacks(result, "total_episodes", err);
    out->total_episodes = (uint64_t)value;

    fewcast_usage *usage = &out->usage;
    if (read_number(result, "runs", 0, INT32_MAX, &value)) usage->runs = (uint32_t)value;
    if (read_number(result, "ranks", 0, INT32_MAX, &value)) usage->ranks = (uint32_t)value;
    if (read_number(result, "wall_seconds", 0, 1e18, &value)) usage->wall_seconds = value;
    if (read_number(result, "core_seconds", 0, 1e18, &value)) usage->core_seconds = value;
    return FEWCAST_OK;
}
