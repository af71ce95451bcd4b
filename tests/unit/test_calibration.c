#include "helpers/check.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "estimate/bias.h"
#include "estimate/estimator.h"
#include "io/calibration_file.h"

static fewcast_error err;

/* Ways 2 and 8, shots 1, 4 and 16. "plane" is linear in the logs, so interpolation is exact. */
static fewcast_calibration *example(void) {
    fewcast_list ways = {(uint32_t[]){2, 8}, 2};
    fewcast_list shots = {(uint32_t[]){1, 4, 16}, 3};
    fewcast_preprocess steps = {.count = 2, .dimensions = 3};
    steps.steps[0] = (fewcast_step){.kind = FEWCAST_STEP_POWER, .power = 1.0 / 3};
    steps.steps[1] = (fewcast_step){.kind = FEWCAST_STEP_CENTER, .mean = (double[]){0.1, -2, 3e9}};
    fewcast_calibration *calibration = NULL;
    assert_ok(fewcast_calibration_create(3, &steps, &ways, &shots, &calibration, &err), err);
    fewcast_text_printf(&calibration->estimators, "db,paper-full+cal");
    double *values = NULL;
    assert_ok(fewcast_calibration_add(calibration, "plane", FEWCAST_PER_CELL, 2, &values, &err),
              err);
    for (size_t cell = 0; cell < 6; cell++) {
        uint32_t cell_ways = ways.values[cell / 3];
        values[2 * cell] = log(cell_ways) + 10 * log(shots.values[cell % 3]);
        if (cell % 3 > 0) values[2 * cell + 1] = (double)(cell % 3);
    }
    assert_ok(fewcast_calibration_add(calibration, "prior", FEWCAST_PER_BANK, 1, &values, &err),
              err);
    values[0] = 7;
    return calibration;
}

static void plane_at(const fewcast_calibration *calibration, uint32_t *shots, size_t ways,
                     double out[2]) {
    fewcast_support_set set = {.ways = ways, .steps = 1, .shots = shots};
    fewcast_task task = {.set = &set, .calibration = calibration};
    assert_ok(fewcast_calibration_at(&task, "plane", 2, out, &err), err);
}

static void interpolates_in_log_ways_and_log_harmonic_shots(void **state) {
    (void)state;
    fewcast_calibration *calibration = example();
    double found[2];
    plane_at(calibration, (uint32_t[]){4, 8, 8}, 3, found);
    assert_near(found[0], log(3) + 10 * log(6), 1e-12);
    plane_at(calibration, (uint32_t[]){40, 40, 40, 40, 40, 40, 40, 40, 40}, 9, found);
    assert_near(found[0], log(8) + 10 * log(16), 1e-12);
    fewcast_calibration_free(calibration);
}

static void passes_over_cells_without_a_value(void **state) {
    (void)state;
    fewcast_calibration *calibration = example();
    double found[2];
    plane_at(calibration, (uint32_t[]){1, 3}, 2, found);
    assert_near(found[1], 1, 1e-12);
    plane_at(calibration, (uint32_t[]){1, 1, 1}, 3, found);
    assert_true(isnan(found[1]));
    fewcast_calibration_free(calibration);
}

static void warns_only_outside_the_grid(void **state) {
    (void)state;
    fewcast_calibration *calibration = example();
    fewcast_warnings warnings = {0};
    fewcast_calibration_warn_outside(calibration, 8, 1 - 1e-15, 16 + 1e-14, &warnings);
    assert_int_equal(warnings.count, 0);
    fewcast_calibration_warn_outside(calibration, 9, 2, 20, &warnings);
    assert_int_equal(warnings.count, 2);
    assert_string_equal(warnings.messages[1],
                        "the calibration ends at 16 shots; its values there are used for 20 shots");
    fewcast_warnings_clear(&warnings);
    fewcast_calibration_free(calibration);
}

static void refuses_what_it_was_not_made_for(void **state) {
    (void)state;
    fewcast_calibration *calibration = example();
    fewcast_estimator items[] = {{.name = "loo"},
                                 {.name = "paper-full+cal", .needs_calibration = true},
                                 {.name = "paper+cal", .needs_calibration = true}};
    fewcast_estimators served = {items, 2};
    fewcast_estimators all = {items, 3};
    assert_ok(fewcast_calibration_check(calibration, &served, 3, &err), err);
    assert_refused(fewcast_calibration_check(calibration, &served, 4, &err), err, "3 dimensions");
    assert_refused(fewcast_calibration_check(calibration, &all, 3, &err), err, "'paper+cal'");
    const double *values = NULL;
    assert_refused(
        fewcast_calibration_get(calibration, "plane", FEWCAST_PER_CELL, 3, &values, &err), err,
        "'plane' of length 3");
    fewcast_calibration_free(calibration);
}

static void survives_packing_and_its_file(void **state) {
    (void)state;
    fewcast_calibration *calibration = example();
    calibration->mds = FEWCAST_MDS_CLASSICAL;
    uint64_t hash = fewcast_calibration_hash(calibration);

    fewcast_text bytes = {0};
    fewcast_calibration *unpacked = NULL;
    fewcast_calibration_pack(calibration, &bytes);
    assert_ok(fewcast_calibration_unpack(bytes.data, &unpacked, &err), err);
    assert_int_equal(fewcast_calibration_hash(unpacked), hash);
    unpacked->preprocess.steps[1].mean[2] += 1;
    assert_int_not_equal(fewcast_calibration_hash(unpacked), hash);

    char path[64];
    (void)snprintf(path, sizeof path, "calibration-%d.nc", (int)getpid());
    fewcast_calibration *stored = NULL;
    fewcast_calibration_origin origin = {.bank = "val.npz"};
    assert_ok(fewcast_calibration_write(calibration, &origin, path, &err), err);
    assert_ok(fewcast_calibration_read(path, &stored, &err), err);
    assert_int_equal(unlink(path), 0);
    assert_int_equal(fewcast_calibration_hash(stored), hash);
    stored->arrays[1].values[0] = 8;
    assert_int_not_equal(fewcast_calibration_hash(stored), hash);

    fewcast_text_free(&bytes);
    fewcast_calibration_free(stored);
    fewcast_calibration_free(unpacked);
    fewcast_calibration_free(calibration);
}

static void fits_the_db_line_to_finite_indices(void **state) {
    (void)state;
    fewcast_list ways = {(uint32_t[]){5}, 1};
    fewcast_list shots = {(uint32_t[]){1, 2}, 2};
    fewcast_calibration *calibration = NULL;
    assert_ok(fewcast_calibration_create(3, NULL, &ways, &shots, &calibration, &err), err);
    const float truth[] = {0.25F, 0.75F, 0.5F, 0.5F, 0.75F, 0.5F, 0.25F, 1};
    const float indices[] = {0, 1e-8F, 0, 0, 1, 2, 3, INFINITY};
    fewcast_calibration_samples samples = {4, truth, indices};
    fewcast_estimator db;
    assert_ok(fewcast_estimator_named("db", &db, &err), err);
    assert_ok(db.calibrator->fit(&samples, calibration, &err), err);
    const double *intercepts = calibration->arrays[0].values;
    const double *slopes = calibration->arrays[1].values;
    assert_near(intercepts[0], 0.5, 1e-12);
    assert_near(slopes[0], 0, 0);
    assert_near(intercepts[1], 1, 1e-12);
    assert_near(slopes[1], -0.25, 1e-12);
    fewcast_calibration_free(calibration);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(interpolates_in_log_ways_and_log_harmonic_shots),
        cmocka_unit_test(passes_over_cells_without_a_value),
        cmocka_unit_test(warns_only_outside_the_grid),
        cmocka_unit_test(refuses_what_it_was_not_made_for),
        cmocka_unit_test(survives_packing_and_its_file),
        cmocka_unit_test(fits_the_db_line_to_finite_indices),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
