#include "cli/output.h"

#include <string.h>

#include "cli/command.h"
#include "io/atomic_file.h"

bool fewcast_is_standard_output(const char *path) {
    return path && (strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0);
}

fewcast_status fewcast_check_output(const char *path, bool force, const char *start, size_t mark,
                                    const char *kind, fewcast_error *err) {
    if (fewcast_is_standard_output(path)) return FEWCAST_OK;
    fewcast_atomic_file probe = {0};
    fewcast_status status = fewcast_atomic_begin(path, false, &probe, err);
    fewcast_atomic_clear(&probe);
    if (status != FEWCAST_OK || force || fewcast_is_earlier_output(path, start, mark))
        return status;
    return fewcast_fail(err, FEWCAST_BAD_INPUT,
                        "%s exists and is not %s; give --force to replace it", path, kind);
}
