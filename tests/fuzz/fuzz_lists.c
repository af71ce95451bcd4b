/* Catalogues, files of labels, and job files. */
#include <stdlib.h>
#include <string.h>

#include "api/handles.h"
#include "harness.h"

static void read_catalogue(const char *path) {
    fewcast_catalogue catalogue;
    fewcast_error err = {""};
    if (!fuzz_accepted(fewcast_read_catalogue(path, &catalogue, &err), &err)) return;
    fuzz_require(catalogue.episodes > 0 && catalogue.start[0] == 0, "a catalogue has episodes");
    for (size_t e = 0; e < catalogue.episodes; e++) {
        bool has_support = false;
        for (uint64_t i = catalogue.start[e]; i < catalogue.start[e + 1]; i++)
            has_support = has_support || !(catalogue.entries[i] & FEWCAST_ROLE_BITS);
        fuzz_require(has_support, "every episode has a support row");
    }
    free(catalogue.start);
    free(catalogue.entries);
}

static void read_labels(const char *path, size_t size) {
    static const char FEATURES[] = "0.5\n1.5\n2.5\n3.5\n";
    fewcast_read_options options = {.labels = path, .label_column = size % 4 ? NULL : "1"};
    (void)fuzz_read_bank(fuzz_file(1, FEATURES, strlen(FEATURES)), options);
}

static void read_job(const char *path) {
    fewcast_config config;
    fewcast_error err = {""};
    (void)fuzz_accepted(
        fewcast_config_resolve(&(fewcast_config){0}, FEWCAST_FOR_SWEEP, path, &config, &err), &err);
    fewcast_config_clear(&config);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const char *path = fuzz_file(0, data, size);
    read_catalogue(path);
    read_labels(path, size);
    read_job(path);
    return 0;
}
