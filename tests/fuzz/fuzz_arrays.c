/* ZIP, .npy, safetensors and gzip. */
#include "harness.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (fuzz_starts_with(data, size, "PK") || fuzz_starts_with(data, size, "\x93") ||
        fuzz_starts_with(data, size, "\x1F") || (size > 8 && data[8] == '{'))
        fuzz_features(data, size);
    return 0;
}
