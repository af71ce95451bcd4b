/* cmocka with the headers it needs first, and the assertions it lacks. */
#ifndef FEWCAST_TESTS_CHECK_H
#define FEWCAST_TESTS_CHECK_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/error.h"

/* Fails on NaN too, which cmocka's own comparison lets through. */
#define assert_near(found, expected, tolerance)                                                    \
    check_near((found), (expected), (tolerance), __FILE__, __LINE__)
/* `err` is a fewcast_error that the call was given. */
#define assert_ok(status, err) check_ok((status), &(err), __FILE__, __LINE__)
#define assert_refused(status, err, words)                                                         \
    check_refused((status), &(err), (words), __FILE__, __LINE__)

/* For long statistical tests, whose figures the optimised build checks. */
void skip_when_sanitized(void);

void check_near(double found, double expected, double tolerance, const char *file, int line);
void check_ok(fewcast_status status, const fewcast_error *err, const char *file, int line);
void check_refused(fewcast_status status, const fewcast_error *err, const char *words,
                   const char *file, int line);

#endif
