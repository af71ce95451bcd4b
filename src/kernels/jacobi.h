/* Jacobi rotations (Golub and Van Loan, Matrix Computations, chapter 8), for matrices so small that
 * LAPACK's set-up would dominate. */
#ifndef FEWCAST_KERNELS_JACOBI_H
#define FEWCAST_KERNELS_JACOBI_H

#include <stdbool.h>
#include <stddef.h>

enum { FEWCAST_JACOBI_ORDER = 7 };

/* As fewcast_eigen. */
void fewcast_jacobi_eigen(size_t n, double *matrix, double *values);
/* As fewcast_nearest_orthogonal; false, with `matrix` unchanged, when it is nearly singular. */
bool fewcast_jacobi_orthogonal(size_t n, double *matrix);

void fewcast_swap_eigenpairs(size_t n, double *vectors, double *values, size_t a, size_t b);

#endif
