/* The little of cmocka that the kernels' test uses, so that it needs no library built for Arm. The
 * first failure ends the program. */
#ifndef FEWCAST_TESTS_NEON_CMOCKA_H
#define FEWCAST_TESTS_NEON_CMOCKA_H

#include <stdio.h>
#include <stdlib.h>

struct CMUnitTest {
    const char *name;
    void (*run)(void **state);
};

#define cmocka_unit_test(function) ((struct CMUnitTest){#function, function})
#define fail_msg(...) (printf(__VA_ARGS__), puts(""), exit(1))
#define assert_true(claim) ((claim) ? (void)0 : fail_msg("%s:%d: %s", __FILE__, __LINE__, #claim))
#define assert_int_equal(a, b) assert_true((a) == (b))
#define cmocka_run_group_tests(tests, set_up, tear_down)                                           \
    run_tests(tests, sizeof(tests) / sizeof *(tests))

static inline int run_tests(const struct CMUnitTest *tests, size_t count) {
    for (size_t i = 0; i < count; i++) {
        tests[i].run(NULL);
        printf("passed: %s\n", tests[i].name);
    }
    return 0;
}

#endif
