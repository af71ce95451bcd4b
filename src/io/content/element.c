/* Element types, and their conversion. */
#include <stdlib.h>
#include <string.h>

#include "io/content/array.h"

enum { LONGEST_STRING = 1 << 20 };

bool fewcast_element_is_known(fewcast_element type) {
    size_t size = type.size;
    if (type.kind == FEWCAST_CHARS || type.kind == FEWCAST_UTF32)
        return size > 0 && size <= LONGEST_STRING;
    if (type.kind == FEWCAST_BFLOAT) return size == 2;
    return size == 2 || size == 4 || size == 8 || (size == 1 && type.kind != FEWCAST_FLOAT);
}

bool fewcast_element_parse(const char *code, fewcast_element *out) {
    static const char LETTERS[] = "fiubSU";
    static const fewcast_element_kind KINDS[] = {FEWCAST_FLOAT,    FEWCAST_SIGNED, FEWCAST_UNSIGNED,
                                                 FEWCAST_UNSIGNED, FEWCAST_CHARS,  FEWCAST_UTF32};
    out->big_endian = *code == '>' || (*code != '<' && FEWCAST_HOST_BIG_ENDIAN);
    if (*code && strchr("<>|=", *code)) code++;
    const char *letter = *code ? strchr(LETTERS, *code) : NULL;
    if (!letter) return false;
    char *end = NULL;
    unsigned long size = strtoul(code + 1, &end, 10);
    if (*end || size > LONGEST_STRING) return false;
    out->kind = KINDS[letter - LETTERS];
    out->size = out->kind == FEWCAST_UTF32 ? 4 * size : size;
    return fewcast_element_is_known(*out);
}

void fewcast_elements_to_host(fewcast_element type, void *elements, size_t count) {
    if (type.big_endian == FEWCAST_HOST_BIG_ENDIAN || type.kind == FEWCAST_CHARS) return;
    size_t unit = type.kind == FEWCAST_UTF32 ? 4 : type.size;
    count *= type.size / unit;
    for (size_t i = 0; unit == 2 && i < count; i++)
        ((uint16_t *)elements)[i] = __builtin_bswap16(((uint16_t *)elements)[i]);
    for (size_t i = 0; unit == 4 && i < count; i++)
        ((uint32_t *)elements)[i] = __builtin_bswap32(((uint32_t *)elements)[i]);
    for (size_t i = 0; unit == 8 && i < count; i++)
        ((uint64_t *)elements)[i] = __builtin_bswap64(((uint64_t *)elements)[i]);
}

typedef union {
    uint32_t bits;
    float value;
} float_bits;

/* Moves the exponent from a bias of 15 to one of 127. Selections in place of branches let the
 * compiler vectorise the caller's loop. */
static inline float half_to_float(uint16_t half) {
    int32_t magnitude = half & 0x7FFF;
    uint32_t rebias = magnitude >= 0x7C00 ? 224U << 23U : 112U << 23U;
    float_bits normal = {.bits = ((uint32_t)magnitude << 13U) + rebias};
    float_bits subnormal = {.value = (float)magnitude * 0x1p-24F};
    uint32_t bits = magnitude < 0x400 ? subnormal.bits : normal.bits;
    return (float_bits){.bits = bits | (half & 0x8000U) << 16U}.value;
}

void fewcast_elements_to_floats(fewcast_element type, const void *elements, size_t count,
                                float *out) {
    const uint16_t *halves = elements;
    if (type.size == sizeof(float))
        memcpy(out, elements, count * sizeof(float));
    else if (type.kind == FEWCAST_BFLOAT)
        for (size_t i = 0; i < count; i++)
            out[i] = (float_bits){.bits = (uint32_t)halves[i] << 16U}.value;
    else
        for (size_t i = 0; i < count; i++)
            out[i] = half_to_float(halves[i]);
}

int64_t fewcast_element_integer(fewcast_element type, const void *element) {
    bool is_signed = type.kind == FEWCAST_SIGNED;
    switch (type.size) {
    case 1:
        return is_signed ? *(const int8_t *)element : *(const uint8_t *)element;
    case 2:
        return is_signed ? *(const int16_t *)element : *(const uint16_t *)element;
    case 4:
        return is_signed ? *(const int32_t *)element : (int64_t) * (const uint32_t *)element;
    default:
        return *(const int64_t *)element;
    }
}

void fewcast_elements_to_doubles(fewcast_element type, const void *elements, size_t count,
                                 double *out) {
    if (type.kind == FEWCAST_FLOAT && type.size == sizeof(double)) {
        memcpy(out, elements, count * sizeof(double));
        return;
    }
    for (size_t i = 0; i < count; i++) {
        const char *element = (const char *)elements + i * type.size;
        float single = 0;
        if (type.kind == FEWCAST_SIGNED) {
            out[i] = (double)fewcast_element_integer(type, element);
        } else if (type.kind == FEWCAST_UNSIGNED) {
            out[i] = (double)(uint64_t)fewcast_element_integer(type, element);
        } else {
            fewcast_elements_to_floats(type, element, 1, &single);
            out[i] = single;
        }
    }
}
