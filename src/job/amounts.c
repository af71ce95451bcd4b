#include "job/amounts.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

fewcast_amount fewcast_amount_count(uint64_t count) {
    char digits[24];
    int length = snprintf(digits, sizeof digits, "%" PRIu64, count);
    fewcast_amount amount = {{0}};
    for (int i = 0, end = 0; i < length; i++) {
        if (i > 0 && (length - i) % 3 == 0) amount.text[end++] = ',';
        amount.text[end++] = digits[i];
    }
    return amount;
}

fewcast_amount fewcast_amount_bytes(double bytes) {
    static const char *const units[] = {"B", "kB", "MB", "GB", "TB", "PB", "EB"};
    size_t unit = 0;
    for (; bytes >= 999.5 && unit + 1 < sizeof units / sizeof *units; unit++)
        bytes /= 1000;
    fewcast_amount amount;
    (void)snprintf(amount.text, sizeof amount.text, "%.3g %s", bytes, units[unit]);
    return amount;
}

fewcast_amount fewcast_amount_time(double seconds) {
    fewcast_amount amount;
    double whole = round(seconds);
    double minutes = round(seconds / 60);
    if (whole < 60)
        (void)snprintf(amount.text, sizeof amount.text, "%.*f s", whole < 10 ? 1 : 0, seconds);
    else if (whole < 3600)
        (void)snprintf(amount.text, sizeof amount.text, "%.0f min %02.0f s", floor(whole / 60),
                       fmod(whole, 60));
    else
        (void)snprintf(amount.text, sizeof amount.text, "%.0f h %02.0f min", floor(minutes / 60),
                       fmod(minutes, 60));
    return amount;
}
