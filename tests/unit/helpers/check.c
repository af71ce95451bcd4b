#include "helpers/check.h"

#include <math.h>
#include <string.h>

void skip_when_sanitized(void) {
#ifdef __SANITIZE_ADDRESS__
    skip();
#endif
}

void check_near(double found, double expected, double tolerance, const char *file, int line) {
    if (fabs(found - expected) <= tolerance) return;
    fail_msg("%s:%d: found %.9g, expected %.9g within %g", file, line, found, expected, tolerance);
}

void check_ok(fewcast_status status, const fewcast_error *err, const char *file, int line) {
    if (status != FEWCAST_OK) fail_msg("%s:%d: %s", file, line, err->message);
}

void check_refused(fewcast_status status, const fewcast_error *err, const char *words,
                   const char *file, int line) {
    if (status != FEWCAST_BAD_INPUT) fail_msg("%s:%d: status %d, not refused", file, line, status);
    if (!strstr(err->message, words))
        fail_msg("%s:%d: \"%s\" does not say \"%s\"", file, line, err->message, words);
}
