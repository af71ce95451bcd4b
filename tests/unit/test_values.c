/* Times, sizes and shares as users type them. */
#include <math.h>
#include <string.h>

#include "helpers/check.h"
#include "job/settings.h"

typedef struct {
    const char *text;
    double value; /* NaN: refused */
} example;

static void check_reals(fewcast_value_fn *parse, const example *examples, size_t count) {
    for (size_t i = 0; i < count; i++) {
        double value = NAN;
        bool read = parse(examples[i].text, &value, NULL) == FEWCAST_OK;
        if (isnan(examples[i].value) ? read : !(fabs(value - examples[i].value) < 1e-12))
            fail_msg("'%s' gave %g", examples[i].text, value);
    }
}

static void durations(void **state) {
    (void)state;
    static const example examples[] = {
        {"90", 90},         {"0.5", 0.5},   {"30m", 1800},      {"1h30m", 5400}, {"2 Hours", 7200},
        {"1,5h", 5400},     {"10:30", 630}, {"1:30:00", 5400},  {"1-2", 93600},  {"1-0:1", 86460},
        {"1-0:0:1", 86401}, {"0", NAN},     {"-5", NAN},        {"5ms", NAN},    {"1h30", NAN},
        {"1:2:3:4", NAN},   {"1,000", NAN}, {"in an hour", NAN}};
    check_reals(fewcast_value_duration, examples, sizeof examples / sizeof *examples);
}

static void shares(void **state) {
    (void)state;
    static const example examples[] = {{"0.9", 0.9},   {".9", 0.9}, {"0,925", 0.925}, {"90%", 0.9},
                                       {"90 %", 0.9},  {"1", 1},    {"90", NAN},      {"0", NAN},
                                       {"0.9.1", NAN}, {"nan", NAN}};
    check_reals(fewcast_value_share, examples, sizeof examples / sizeof *examples);
}

static fewcast_status bytes_as_real(const char *text, void *field, fewcast_error *err) {
    uint64_t bytes = 0;
    fewcast_status status = fewcast_value_bytes(text, &bytes, err);
    *(double *)field = (double)bytes;
    return status;
}

static void sizes(void **state) {
    (void)state;
    static const example examples[] = {{"0", 0},           {"1e6", 1e6},         {"4k", 4096},
                                       {"512 MB", 0x1p29}, {"1.5GiB", 0x1.8p30}, {"2X", NAN},
                                       {"G", NAN},         {"99999999T", NAN}};
    check_reals(bytes_as_real, examples, sizeof examples / sizeof *examples);
}

/* Stored work that lacks a name is compared by the default's text, so that must be as written. */
static void the_identity_of_the_default_job_spells_each_default(void **state) {
    (void)state;
    fewcast_error err;
    fewcast_config config;
    assert_ok(fewcast_config_init(&config, FEWCAST_FOR_SWEEP, &err), err);
    fewcast_text found = {0};
    fewcast_text expected = {0};
    fewcast_job_identity(&config.job, &found);
    for (const fewcast_option *row = fewcast_options; row->name; row++)
        if (row->identity && row->preset)
            fewcast_text_printf(&expected, "%s = %s\n", row->name,
                                fewcast_option_default(row->name));
    assert_string_equal(found.data, expected.data);
    assert_non_null(strstr(found.data, "draws = 10000\n"));
    fewcast_text_free(&found);
    fewcast_text_free(&expected);
    fewcast_config_clear(&config);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(durations), cmocka_unit_test(shares), cmocka_unit_test(sizes),
        cmocka_unit_test(the_identity_of_the_default_job_spells_each_default)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
