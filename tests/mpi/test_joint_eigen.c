/* Runs under mpirun. The matrices are H D H, for a reflection H and known eigenvalues D. */
#include "helpers/check.h"

#include <math.h>
#include <string.h>

#include "mpi/joint/eigen.h"

enum { MOST_ORDER = 200, MOST_PAIRS = 199 };

typedef struct problem {
    fewcast_grid grid;
    fewcast_arena arena;
    fewcast_distributed matrix;
    double normal[MOST_ORDER], spectrum[MOST_ORDER];
    double values[MOST_PAIRS], vectors[MOST_ORDER * MOST_PAIRS];
} problem;

static problem test;
static fewcast_error err;

/* Entry i of eigenvector t. */
static double reflection(size_t i, size_t t) {
    return (i == t) - 2 * test.normal[i] * test.normal[t];
}

static void build(size_t order) {
    double length = 0;
    for (size_t i = 0; i < order; i++)
        length += pow(sin((double)i + 1), 2);
    for (size_t i = 0; i < order; i++)
        test.normal[i] = sin((double)i + 1) / sqrt(length);
    fewcast_distributed *matrix = &test.matrix;
    fewcast_arena_rewind(&test.arena, (fewcast_arena_mark){0});
    assert_ok(fewcast_distributed_create(&test.grid, order, &test.arena, matrix, &err), err);
    double *value = matrix->values;
    for (size_t j = 0; j < matrix->columns.count; j++) {
        for (size_t i = 0; i < matrix->rows.count; i++, value++) {
            *value = 0;
            for (size_t t = 0; t < order; t++)
                *value += reflection(matrix->rows.indices[i], t) * test.spectrum[t] *
                          reflection(matrix->columns.indices[j], t);
        }
    }
}

static void assert_pair(const fewcast_eigenpairs *pairs, size_t t, double tolerance) {
    double cosine = 0;
    for (size_t i = 0; i < test.matrix.order; i++)
        cosine += pairs->vectors[i * pairs->count + t] * reflection(i, t);
    assert_near(pairs->values[t], test.spectrum[t], tolerance);
    assert_near(fabs(cosine), 1, tolerance);
}

static void direct_finds_the_largest_around_the_block_size(void **state) {
    (void)state;
    const size_t block = FEWCAST_MATRIX_BLOCK;
    const size_t orders[] = {2, 3, block - 1, block, block + 1, 2 * block + 1, 3 * block + 4};
    for (size_t k = 0; k < sizeof orders / sizeof *orders; k++) {
        for (size_t t = 0; t < orders[k]; t++)
            test.spectrum[t] = 10 - (double)t;
        build(orders[k]);
        fewcast_eigenpairs pairs = {(orders[k] + 1) / 2, test.values, test.vectors};
        assert_ok(fewcast_eigen_direct(&test.matrix, &pairs, &test.arena, &err), err);
        for (size_t t = 0; t < pairs.count; t++)
            assert_pair(&pairs, t, 1e-10);
    }
}

/* One-hot means give one eigenvalue many times over, and repeated classes many zeros. */
static void direct_copes_with_repeated_eigenvalues(void **state) {
    (void)state;
    for (size_t order = 20; order < 120; order += 23) {
        for (size_t ones = 0; ones < order; ones += (order - 1) / 3) {
            for (size_t t = 0; t < order; t++)
                test.spectrum[t] = t < ones;
            build(order);
            fewcast_eigenpairs pairs = {order - 1, test.values, test.vectors};
            assert_ok(fewcast_eigen_direct(&test.matrix, &pairs, &test.arena, &err), err);
            for (size_t t = 0; t < pairs.count; t++)
                assert_near(pairs.values[t], test.spectrum[t], 1e-10);
        }
    }
}

/* ScaLAPACK reads one triangle and reports success; only the residual sees the other. */
static void direct_refuses_pairs_that_do_not_fit(void **state) {
    (void)state;
    for (size_t t = 0; t < 40; t++)
        test.spectrum[t] = 10 - (double)t;
    build(40);
    if (test.grid.rank == 0) test.matrix.values[test.matrix.rows.count] += 1e-3;
    fewcast_eigenpairs pairs = {5, test.values, test.vectors};
    assert_int_equal(fewcast_eigen_direct(&test.matrix, &pairs, &test.arena, &err), FEWCAST_FAILED);
    assert_non_null(strstr(err.message, "residual"));
}

static void refine_finds_a_pair_that_its_start_misses(void **state) {
    (void)state;
    for (size_t t = 0; t < MOST_ORDER; t++)
        test.spectrum[t] = t < 12 ? 20 - (double)t : -(double)t / 20;
    build(MOST_ORDER);
    fewcast_eigenpairs pairs = {10, test.values, test.vectors};
    for (size_t i = 0; i < MOST_ORDER; i++)
        for (size_t t = 0; t < pairs.count; t++)
            pairs.vectors[i * pairs.count + t] =
                reflection(i, t + 1) + 0.3 * reflection(i, 50 + 7 * t);
    bool converged = false;
    assert_ok(fewcast_eigen_refine(&test.matrix, &pairs, &converged, &test.arena, &err), err);
    assert_true(converged);
    for (size_t t = 0; t < pairs.count; t++)
        assert_pair(&pairs, t, 1e-3);
}

static bool on_last_rank(void *context) {
    const fewcast_grid *grid = context;
    return grid->rank + 1 == grid->size;
}

static void a_stop_on_one_rank_stops_all(void **state) {
    (void)state;
    fewcast_grid grid = test.grid;
    grid.poll = on_last_rank;
    grid.poll_context = &grid;
    assert_int_equal(fewcast_grid_check(&grid, FEWCAST_OK, &err), FEWCAST_STOPPED);
    assert_int_equal(fewcast_grid_allocated(&test.grid, test.grid.rank > 0, &err),
                     FEWCAST_NO_MEMORY);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(direct_finds_the_largest_around_the_block_size),
        cmocka_unit_test(direct_copes_with_repeated_eigenvalues),
        cmocka_unit_test(direct_refuses_pairs_that_do_not_fit),
        cmocka_unit_test(refine_finds_a_pair_that_its_start_misses),
        cmocka_unit_test(a_stop_on_one_rank_stops_all),
    };
    MPI_Init(NULL, NULL);
    test.grid = fewcast_grid_open(MPI_COMM_WORLD);
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    fewcast_arena_free(&test.arena);
    fewcast_grid_close(&test.grid);
    MPI_Finalize();
    return failures;
}
