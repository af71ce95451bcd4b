/* Features in delimited text and JSON, and the numbers in them. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "harness.h"
#include "io/text/decimal.h"

static void compare_with_strtod(const uint8_t *data, size_t size) {
    char text[64] = "";
    for (size_t i = 0; i < size && i + 1 < sizeof text && data[i] > ' ' && data[i] != ','; i++)
        text[i] = (char)data[i];
    double ours = 0;
    if (!fewcast_parse_decimal(text, strlen(text), '.', &ours) || strchr(text, '\xE2')) return;
    fuzz_require(!isfinite(ours) || ours == strtod(text, NULL), "numbers are rounded correctly");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    compare_with_strtod(data, size);
    fuzz_features(data, size);
    return 0;
}
