/* What the harnesses share. Each aborts on a broken promise; the sanitizers watch the rest. */
#ifndef FEWCAST_TESTS_FUZZ_HARNESS_H
#define FEWCAST_TESTS_FUZZ_HARNESS_H

#include "io/read.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

void fuzz_require(bool holds, const char *promise);
/* The path of a file in memory with these bytes. Each slot, 0 or 1, is one file. */
const char *fuzz_file(int slot, const void *data, size_t size);
bool fuzz_starts_with(const uint8_t *data, size_t size, const char *magic);
/* True for a success; anything else must be a refusal with a message. */
bool fuzz_accepted(fewcast_status status, const fewcast_error *err);
/* Reads the bank, and checks all that fewcast_bank promises. True if it was read. */
bool fuzz_read_bank(const char *path, fewcast_read_options options);
/* The same for `data`, with options that vary with its size. It skips what HDF5 and NetCDF parse.
 */
void fuzz_features(const uint8_t *data, size_t size);

#endif
