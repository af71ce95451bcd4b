/* Small Gaussian pools, and estimates on them. */
#ifndef FEWCAST_TESTS_POOLS_H
#define FEWCAST_TESTS_POOLS_H

#include "estimate/estimator.h"

/* Rows are class by class. Class means are normal with deviation `separation` a dimension, and
 * rows have unit noise about them. */
fewcast_bank *gaussian_test_bank(size_t classes, size_t rows_a_class, size_t dimensions,
                                 double separation, uint64_t seed);
/* Consumes the bank. */
fewcast_pool *test_pool(fewcast_bank *bank);
/* The estimate with the whole pool as the support set. */
double estimate_on_pool(const fewcast_pool *pool, const char *estimator, uint64_t draws,
                        uint64_t seed);

#endif
