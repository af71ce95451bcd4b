#include "io/text/encoding.h"

#include <iconv.h>
#include <string.h>
#include <unistr.h>

const char *fewcast_wide_encoding(const unsigned char *head, size_t size, size_t *mark) {
    static const struct {
        const char *mark;
        size_t size;
        const char *name;
    } MARKS[] = {{"\xEF\xBB\xBF", 3, NULL},
                 {"\xFF\xFE\0\0", 4, "UTF-32LE"},
                 {"\0\0\xFE\xFF", 4, "UTF-32BE"},
                 {"\xFF\xFE", 2, "UTF-16LE"},
                 {"\xFE\xFF", 2, "UTF-16BE"}};
    for (size_t i = 0; i < sizeof MARKS / sizeof *MARKS; i++) {
        *mark = MARKS[i].size;
        if (size >= *mark && memcmp(head, MARKS[i].mark, *mark) == 0) return MARKS[i].name;
    }
    /* Without a mark, UTF-16 shows by the zero half of each ASCII character. */
    *mark = 0;
    size_t zeros[2] = {0, 0};
    for (size_t i = 0; i < size; i++)
        zeros[i % 2] += head[i] == 0;
    if (zeros[1] > size / 4 && zeros[0] <= size / 64) return "UTF-16LE";
    return zeros[0] > size / 4 && zeros[1] <= size / 64 ? "UTF-16BE" : NULL;
}

static void append_point(fewcast_text *text, ucs4_t point) {
    uint8_t bytes[4];
    int length = u8_uctomb(bytes, point, sizeof bytes);
    if (length < 0) length = u8_uctomb(bytes, 0xFFFD, sizeof bytes);
    fewcast_text_append(text, bytes, (size_t)length);
}

/* Five bytes have no meaning in Windows-1252, and become U+FFFD. */
static void append_windows_1252(fewcast_text *text, const char *bytes, size_t length) {
    iconv_t converter = iconv_open("UTF-8", "WINDOWS-1252");
    bool opened = (intptr_t)converter != -1;
    for (size_t i = 0; i < length; i++) {
        char utf8[4];
        char *end = utf8;
        if (opened && iconv(converter, &(char *){(char *)bytes + i}, &(size_t){1}, &end,
                            &(size_t){sizeof utf8}) == 0)
            fewcast_text_append(text, utf8, (size_t)(end - utf8));
        else
            append_point(text, 0xFFFD);
    }
    if (opened) (void)iconv_close(converter);
}

bool fewcast_append_as_utf8(fewcast_text *text, const char *bytes, size_t length) {
    bool valid = !u8_check((const uint8_t *)bytes, length);
    if (valid)
        fewcast_text_append(text, bytes, length);
    else
        append_windows_1252(text, bytes, length);
    return valid;
}

void fewcast_append_utf32(fewcast_text *text, const uint32_t *points, size_t count) {
    while (count > 0 && points[count - 1] == 0)
        count--;
    fewcast_text_append(text, "", 0);
    for (size_t i = 0; i < count; i++)
        append_point(text, points[i]);
}
