/* Where predict and classify may write. */
#ifndef FEWCAST_CLI_OUTPUT_H
#define FEWCAST_CLI_OUTPUT_H

#include <stdbool.h>

#include "base/error.h"

/* False for NULL. */
bool fewcast_is_standard_output(const char *path);
/* Before any work: refuses a path that cannot be written, and without `force` a file that does not
 * start with the first `mark` bytes of `start`. `kind` names what does, as in "a page of ours". */
fewcast_status fewcast_check_output(const char *path, bool force, const char *start, size_t mark,
                                    const char *kind, fewcast_error *err);

#endif
