/* Every kernel set against the portable one, and the portable one against the mathematics. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/random.h"
#include "helpers/check.h"
#include "kernels/kernels.h"

enum { BATCH = FEWCAST_BATCH };

static double upper_tail(double x) {
    return erfc(x / sqrt(2)) / 2;
}

static void fill_normal(float *values, size_t count, uint64_t seed) {
    fewcast_stream stream = fewcast_stream_of_seed(seed);
    for (size_t i = 0; i < count; i++)
        values[i] = (float)fewcast_stream_normal(&stream);
}

static void normals_are_standard_and_the_same_in_every_set(void **state) {
    (void)state;
    enum { ROWS = 4000, COUNT = ROWS * BATCH };
    static float expected[COUNT];
    static float found[COUNT];
    const uint32_t key[] = {1, 2, 3, 4};
    fewcast_kernels_at(0)->normals(key, ROWS, expected);
    const double cuts[] = {-3.5, -2, -0.5, 0, 1, 2.5, 3.5};
    for (size_t c = 0; c < sizeof cuts / sizeof *cuts; c++) {
        double above = 0;
        for (size_t i = 0; i < COUNT; i++)
            above += expected[i] > cuts[c];
        double tail = upper_tail(cuts[c]);
        assert_near(above / COUNT, tail, 4 * sqrt(tail * (1 - tail) / COUNT));
    }
    double across_rows = 0;
    for (size_t i = BATCH; i < COUNT; i++)
        across_rows += expected[i] * expected[i - BATCH];
    assert_near(across_rows / COUNT, 0, 4 / sqrt(COUNT));
    for (size_t set = 1; fewcast_kernels_at(set); set++) {
        fewcast_kernels_at(set)->normals(key, ROWS, found);
        for (size_t i = 0; i < COUNT; i++)
            assert_near(found[i], expected[i], 1e-5);
    }
}

static void lattice_points_are_normal_quantiles_with_their_weights(void **state) {
    (void)state;
    const uint32_t shift[] = {5, 0x9E3779B9, 0xFFFFFFF0};
    const uint32_t steps[] = {1, 29, 45};
    for (size_t set = 0; fewcast_kernels_at(set); set++) {
        fewcast_lattice lattice;
        fewcast_kernels_at(set)->lattice(shift, &lattice);
        for (uint32_t i = 0; i < BATCH; i++) {
            double weight = 1;
            uint32_t point = i < BATCH / 2 ? 2 * i : 2 * i - BATCH + 1;
            for (size_t axis = 0; axis < 3; axis++) {
                double z = lattice.coordinates[axis][i];
                double below = ((shift[axis] + ((point * steps[axis]) << 25U)) + 0.5) / 0x1p32;
                double tail = fmin(below, 1 - below);
                assert_near(upper_tail(fabs(z / 1.55)) / tail, 1, 2e-4);
                assert_true(z * (below - 0.5) >= 0);
                weight *= 1.55 * exp((z * z / (1.55 * 1.55) - z * z) / 2);
            }
            assert_near(lattice.weights[i], weight, 1e-4 * weight + 1e-12);
        }
    }
}

static double crossing(const double *limits, size_t count, size_t ahead) {
    double nearest[] = {INFINITY, INFINITY};
    for (size_t j = 0; j < count; j++)
        nearest[j >= ahead] = fmin(nearest[j >= ahead], limits[j]);
    return fmin(1, upper_tail(nearest[0]) + upper_tail(nearest[1]));
}

static void lattice_crossings_match_a_plain_sum(void **state) {
    (void)state;
    fewcast_lattice lattice;
    fewcast_kernels_at(0)->lattice((const uint32_t[]){7, 1U << 20U, 1U << 24U}, &lattice);
    for (size_t ahead = 1; ahead <= FEWCAST_FEW_BOUNDARIES; ahead++) {
        fewcast_few_limits limits = {.offsets = {1.5F, 2, 0.7F, 30}, .ahead = ahead};
        for (size_t j = 0; j < FEWCAST_FEW_BOUNDARIES; j++)
            fill_normal(limits.slopes[j], 3, 10 * ahead + j);
        double expected = 0;
        for (size_t i = 0; i < BATCH; i++) {
            double at[FEWCAST_FEW_BOUNDARIES];
            for (size_t j = 0; j < FEWCAST_FEW_BOUNDARIES; j++) {
                at[j] = limits.offsets[j];
                for (size_t axis = 0; axis < 3; axis++)
                    at[j] -= limits.slopes[j][axis] * lattice.coordinates[axis][i];
            }
            expected += lattice.weights[i] * crossing(at, FEWCAST_FEW_BOUNDARIES, ahead);
        }
        for (size_t set = 0; fewcast_kernels_at(set); set++)
            assert_near(fewcast_kernels_at(set)->lattice_crossings(&limits, &lattice, BATCH) /
                            BATCH,
                        expected / BATCH, 2e-6);
    }
}

static void drawn_crossings_match_a_plain_sum(void **state) {
    (void)state;
    enum { LIMITS = 7 };
    const float offsets[LIMITS] = {2, 3, 1, 4, 2.5F, 1e9F, 3};
    float drifts[LIMITS * BATCH];
    fill_normal(drifts, LIMITS * BATCH, 3);
    for (size_t ahead = 0; ahead <= LIMITS; ahead++) {
        double expected[2] = {0};
        for (size_t i = 0; i < BATCH; i++) {
            double at[LIMITS];
            for (size_t j = 0; j < LIMITS; j++)
                at[j] = offsets[j] - drifts[j * BATCH + i];
            double probability = crossing(at, LIMITS, ahead);
            expected[0] += probability;
            expected[1] += probability * probability;
        }
        for (size_t set = 0; fewcast_kernels_at(set); set++) {
            double sums[2] = {0};
            fewcast_kernels_at(set)->drawn_crossings(offsets, drifts, LIMITS, ahead, sums);
            assert_near(sums[0] / BATCH, expected[0] / BATCH, 2e-6);
            assert_near(sums[1] / BATCH, expected[1] / BATCH, 2e-6);
        }
    }
}

/* The line and the three axes across it must give back the correlations, singular ones too. */
static void lines_meet_every_boundary_and_keep_the_covariance(void **state) {
    (void)state;
    enum { FEW = FEWCAST_FEW_BOUNDARIES };
    fewcast_cells cells = {0};
    for (size_t lane = 0; lane < FEWCAST_CELLS; lane++) {
        float normals[FEW * FEW];
        fill_normal(normals, FEW * FEW, lane);
        for (size_t i = 0; i < FEW * FEW; i++)
            for (size_t t = 0; t <= lane % FEW; t++)
                cells.covariances[i / FEW][i % FEW][lane] +=
                    (double)normals[i / FEW * FEW + t] * normals[i % FEW * FEW + t];
        for (size_t i = 0; i < FEW; i++)
            cells.gaps[i][lane] = (double)(i + 1) * sqrt(cells.covariances[i][i][lane]);
    }
    for (size_t set = 0; fewcast_kernels_at(set); set++) {
        fewcast_lines lines;
        fewcast_kernels_at(set)->aim_lines(&cells, &lines);
        for (size_t place = 0; place < FEWCAST_CELLS * FEW * FEW; place++) {
            size_t lane = place / FEW / FEW;
            size_t i = place / FEW % FEW;
            size_t j = place % FEW;
            double found = lines.cosines[i][lane] * lines.cosines[j][lane];
            double scale = fabs(found);
            for (size_t axis = 0; axis < 3; axis++)
                found += scale * lines.slopes[i][axis][lane] * lines.slopes[j][axis][lane];
            double variances = cells.covariances[i][i][lane] * cells.covariances[j][j][lane];
            assert_near(found, cells.covariances[i][j][lane] / sqrt(variances), 1e-6);
            assert_near(lines.offsets[i][lane] * fabs(lines.cosines[i][lane]), (double)(i + 1),
                        1e-9);
            assert_near(lines.nearest[lane], 1, 1e-9);
            assert_true(lines.shallowest[lane] >= 0.25 && lines.cosines[0][lane] > 0);
        }
    }
}

enum { WAYS = 3, QUERIES = 80 };

static void check_scores(const fewcast_kernels *kernels, size_t own) {
    float before[WAYS * QUERIES];
    float added[WAYS * QUERIES];
    float sums[WAYS * QUERIES];
    float margins[QUERIES];
    fill_normal(before, WAYS * QUERIES, 4);
    fill_normal(added, WAYS * QUERIES, 5);
    before[own * QUERIES + 9] = -INFINITY;
    memcpy(sums, before, sizeof sums);
    const float *rows[] = {added, added + QUERIES, added + 2 * QUERIES};
    const float weights[] = {0.5F, 1, 0.25F};
    const float levels[] = {0.1F, 0.3F, -0.2F};
    fewcast_scoring scoring = {WAYS, own, QUERIES, sums, rows, rows, weights, levels, 0.2F};
    fewcast_verdicts verdicts = kernels->score(&scoring, margins);

    fewcast_verdicts expected = {0};
    for (size_t i = 0; i < QUERIES; i++) {
        double scores[WAYS];
        for (size_t c = 0; c < WAYS; c++) {
            assert_true(sums[c * QUERIES + i] == before[c * QUERIES + i] + rows[c][i]);
            scores[c] = (double)sums[c * QUERIES + i] * weights[c] - levels[c];
        }
        double margin = scores[own] - fmax(scores[(own + 1) % WAYS], scores[(own + 2) % WAYS]);
        if (i != 9) assert_near(margins[i], margin, 1e-5);
        expected.right += margin > 0.2;
        expected.unsure += fabs(margin) <= 0.2;
    }
    assert_true(expected.right > 0 && expected.unsure > 0);
    assert_int_equal(verdicts.right, expected.right);
    assert_int_equal(verdicts.unsure, expected.unsure);
}

static void scores_match_a_plain_count(void **state) {
    (void)state;
    for (size_t set = 0; fewcast_kernels_at(set); set++)
        for (size_t own = 0; own < WAYS; own++)
            check_scores(fewcast_kernels_at(set), own);
}

static void transposes_handle_ragged_edges(void **state) {
    (void)state;
    enum { ROWS = 37, COLUMNS = 21, STRIDE = 40 };
    float from[ROWS * STRIDE];
    fill_normal(from, ROWS * STRIDE, 6);
    for (size_t set = 0; fewcast_kernels_at(set); set++) {
        float to[STRIDE * STRIDE] = {0};
        fewcast_kernels_at(set)->transpose(from, STRIDE, ROWS, COLUMNS, to, STRIDE);
        for (size_t j = 0; j < STRIDE; j++)
            for (size_t i = 0; i < STRIDE; i++)
                assert_true(to[j * STRIDE + i] ==
                            (i < ROWS && j < COLUMNS ? from[i * STRIDE + j] : 0));
    }
}

int main(void) {
    for (size_t set = 0; fewcast_kernels_at(set); set++)
        printf("testing the %s kernels\n", fewcast_kernels_at(set)->name);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(normals_are_standard_and_the_same_in_every_set),
        cmocka_unit_test(lattice_points_are_normal_quantiles_with_their_weights),
        cmocka_unit_test(lattice_crossings_match_a_plain_sum),
        cmocka_unit_test(drawn_crossings_match_a_plain_sum),
        cmocka_unit_test(lines_meet_every_boundary_and_keep_the_covariance),
        cmocka_unit_test(scores_match_a_plain_count),
        cmocka_unit_test(transposes_handle_ragged_edges),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
