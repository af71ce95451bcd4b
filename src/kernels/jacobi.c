#include "kernels/jacobi.h"

#include <assert.h>
#include <math.h>
#include <string.h>

enum { MOST_SWEEPS = 40, CELLS = FEWCAST_JACOBI_ORDER * FEWCAST_JACOBI_ORDER };

typedef struct {
    double cosine, sine;
} rotation;

/* The smaller rotation that makes [first cross; cross second] diagonal. */
static rotation diagonalising(double first, double second, double cross) {
    double gap = second - first;
    double radius = sqrt(gap * gap + 4 * cross * cross);
    double adjacent = fabs(gap) + radius;
    double inverse = 1 / sqrt(2 * radius * adjacent);
    return (rotation){adjacent * inverse, (gap < 0 ? -2 : 2) * cross * inverse};
}

static void rotate(rotation by, size_t count, size_t stride, double *a, double *b) {
    for (size_t i = 0; i < count * stride; i += stride) {
        double first = a[i];
        a[i] = by.cosine * first - by.sine * b[i];
        b[i] = by.sine * first + by.cosine * b[i];
    }
}

static void set_identity(size_t n, double *matrix) {
    memset(matrix, 0, n * n * sizeof *matrix);
    for (size_t i = 0; i < n; i++)
        matrix[i * n + i] = 1;
}

static double dot(size_t n, const double *a, const double *b) {
    double sum = 0;
    for (size_t i = 0; i < n; i++)
        sum += a[i] * b[i];
    return sum;
}

void fewcast_swap_eigenpairs(size_t n, double *vectors, double *values, size_t a, size_t b) {
    double held = values[a];
    values[a] = values[b];
    values[b] = held;
    for (size_t j = 0; j < n; j++) {
        held = vectors[a * n + j];
        vectors[a * n + j] = vectors[b * n + j];
        vectors[b * n + j] = held;
    }
}

void fewcast_jacobi_eigen(size_t n, double *matrix, double *values) {
    assert(n <= FEWCAST_JACOBI_ORDER);
    double work[CELLS];
    memcpy(work, matrix, n * n * sizeof *work);
    set_identity(n, matrix);
    double negligible = 1e-28 * dot(n * n, work, work);
    bool rotated = true;
    for (int sweep = 0; sweep < MOST_SWEEPS && rotated; sweep++) {
        rotated = false;
        for (size_t a = 0; a < n; a++)
            for (size_t b = a + 1; b < n; b++) {
                double cross = work[a * n + b];
                if (cross * cross <= negligible) continue;
                rotation by = diagonalising(work[a * n + a], work[b * n + b], cross);
                rotate(by, n, 1, work + a * n, work + b * n);
                rotate(by, n, n, work + a, work + b);
                rotate(by, n, 1, matrix + a * n, matrix + b * n);
                rotated = true;
            }
    }
    for (size_t i = 0; i < n; i++) {
        values[i] = work[i * n + i];
        for (size_t j = i; j > 0 && values[j] > values[j - 1]; j--)
            fewcast_swap_eigenpairs(n, matrix, values, j, j - 1);
    }
}

/* Rotating the rows until they are orthogonal gives U' M = S V'. */
bool fewcast_jacobi_orthogonal(size_t n, double *matrix) {
    assert(n <= FEWCAST_JACOBI_ORDER);
    double rows[CELLS];
    double turns[CELLS];
    memcpy(rows, matrix, n * n * sizeof *rows);
    set_identity(n, turns);
    double negligible = 1e-20 * dot(n * n, rows, rows);
    bool rotated = true;
    for (int sweep = 0; sweep < MOST_SWEEPS && rotated; sweep++) {
        rotated = false;
        for (size_t a = 0; a < n; a++)
            for (size_t b = a + 1; b < n; b++) {
                double first = dot(n, rows + a * n, rows + a * n);
                double second = dot(n, rows + b * n, rows + b * n);
                double cross = dot(n, rows + a * n, rows + b * n);
                if (first <= negligible || second <= negligible) return false;
                if (cross * cross <= 1e-20 * first * second) continue;
                rotation by = diagonalising(first, second, cross);
                rotate(by, n, 1, rows + a * n, rows + b * n);
                rotate(by, n, 1, turns + a * n, turns + b * n);
                rotated = true;
            }
    }
    if (negligible == 0) return false;
    memset(matrix, 0, n * n * sizeof *matrix);
    for (size_t t = 0; t < n; t++) {
        double inverse = 1 / sqrt(dot(n, rows + t * n, rows + t * n));
        for (size_t i = 0; i < n; i++)
            for (size_t j = 0; j < n; j++)
                matrix[i * n + j] += turns[t * n + i] * inverse * rows[t * n + j];
    }
    return true;
}
