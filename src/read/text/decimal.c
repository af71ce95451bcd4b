#include "read/text/decimal.h"

#include <float.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { EXACT_DIGITS = 19, EXACT_POWERS = 22, LONGEST_NUMBER = 800, LARGEST_EXPONENT = 100000 };

static const double POWERS[EXACT_POWERS + 1] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                                1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                                1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};

static inline bool is_digit(char c) {
    return (unsigned char)(c - '0') < 10;
}

static inline const char *scan_digits(const char *at, const char *end, uint64_t *value) {
    uint64_t sum = *value;
    for (; at < end && is_digit(*at); at++)
        sum = 10 * sum + (uint64_t)(*at - '0');
    *value = sum;
    return at;
}

static bool scan_exponent(const char *at, const char *end, int *exponent) {
    if (*at != 'e' && *at != 'E') return false;
    bool negative = ++at < end && *at == '-';
    if (at < end && (negative || *at == '+')) at++;
    if (at == end) return false;
    int value = 0;
    for (; at < end; at++) {
        if (!is_digit(*at)) return false;
        if (value < LARGEST_EXPONENT) value = 10 * value + (*at - '0');
    }
    *exponent += negative ? -value : value;
    return true;
}

/* Written without a decimal mark, a number means the same to strtod in every locale. */
static double convert_slowly(const char *at, const char *end, int exponent) {
    char plain[LONGEST_NUMBER + 16];
    size_t length = 0;
    for (; at < end; at++)
        if (is_digit(*at)) plain[length++] = *at;
    (void)snprintf(plain + length, sizeof plain - length, "e%d", exponent);
    return strtod(plain, NULL);
}

static bool convert_quickly(uint64_t digits, int exponent, double *out) {
    if (abs(exponent) > EXACT_POWERS) return false;
    double power = POWERS[abs(exponent)];
    if (digits < (uint64_t)1 << DBL_MANT_DIG) { /* exact operands, one rounding (Clinger, 1990) */
        *out = exponent < 0 ? (double)digits / power : (double)digits * power;
        return true;
    }
    /* Rounding twice is right unless the first result lies next to a tie of the second. */
    long double wide = exponent < 0 ? (long double)digits / power : (long double)digits * power;
    *out = (double)(wide * (1 + 2 * LDBL_EPSILON));
    return *out == (double)(wide * (1 - 2 * LDBL_EPSILON));
}

static bool parse_word(const char *text, size_t length, double *out) {
    bool infinite = (length == 3 || length == 8) && strncasecmp(text, "infinity", length) == 0;
    *out = infinite ? INFINITY : NAN;
    return infinite || (length == 3 && strncasecmp(text, "nan", length) == 0);
}

static size_t count_significant(const char *at, const char *end) {
    size_t count = 0;
    for (; at < end; at++)
        count += is_digit(*at) && (count > 0 || *at != '0');
    return count;
}

bool fewcast_parse_decimal(const char *text, size_t length, char point, double *out) {
    if (length == 0 || length > LONGEST_NUMBER) return false;
    const char *end = text + length;
    bool negative = *text == '-';
    text += negative | (*text == '+');
    if (length > 3 && *text == '\xE2' && end - text > 3 && memcmp(text, "\u2212", 3) == 0) {
        negative = true; /* the typographic minus sign */
        text += 3;
    }
    uint64_t digits = 0;
    const char *at = scan_digits(text, end, &digits);
    size_t count = (size_t)(at - text);
    int exponent = 0;
    if (at < end && *at == point) {
        const char *fraction = at + 1;
        at = scan_digits(fraction, end, &digits);
        exponent = (int)(fraction - at);
        count += (size_t)(at - fraction);
    }
    if (count == 0) return parse_word(text, (size_t)(end - text), out);
    if (at < end && !scan_exponent(at, end, &exponent)) return false;
    bool exact = count <= EXACT_DIGITS || count_significant(text, at) <= EXACT_DIGITS;
    double value = 0;
    if (!exact || !convert_quickly(digits, exponent, &value))
        value = convert_slowly(text, at, exponent);
    *out = value * (1 - 2 * negative); /* a branch on the sign would be missed half the time */
    return true;
}
