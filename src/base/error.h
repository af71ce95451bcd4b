/* Error messages, and warnings collected for the caller to show. */
#ifndef FEWCAST_BASE_ERROR_H
#define FEWCAST_BASE_ERROR_H

#include <stddef.h>

#include "fewcast/status.h"

#define FEWCAST_PRINTF(index) __attribute__((format(printf, index, (index) + 1)))

void fewcast_error_set(fewcast_error *err, const char *format, ...) FEWCAST_PRINTF(2);

/* Sets the message and evaluates to `status`. A macro, so that analysers see the value. */
#define fewcast_fail(err, status, ...) (fewcast_error_set((err), __VA_ARGS__), (status))

static inline fewcast_status fewcast_out_of_memory(fewcast_error *err) {
    return fewcast_fail(err, FEWCAST_NO_MEMORY, "out of memory");
}

/* Turns the message into "<context>: <message>". */
void fewcast_error_prefix(fewcast_error *err, const char *format, ...) FEWCAST_PRINTF(2);

/* Starts as {0}. */
typedef struct fewcast_warnings {
    char **messages;
    size_t count;
} fewcast_warnings;

/* Adds a message unless it is there already. `warnings` may be NULL. A warning that cannot be
 * allocated is dropped: it must not turn good work into a failure. */
void fewcast_warn(fewcast_warnings *warnings, const char *format, ...) FEWCAST_PRINTF(2);
void fewcast_warnings_clear(fewcast_warnings *warnings);

#endif
