#include "io/text/encoding.h"

#include <errno.h>
#include <iconv.h>
#include <string.h>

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

/* Converts to UTF-8. An invalid `unit` of bytes becomes U+FFFD, and makes the result false. */
static bool convert(fewcast_text *text, const char *encoding, size_t unit, const void *bytes,
                    size_t length) {
    iconv_t converter = iconv_open("UTF-8", encoding);
    bool opened = (intptr_t)converter != -1;
    bool valid = opened;
    char *in = (char *)bytes;
    fewcast_text_append(text, "", 0);
    while (length > 0) {
        char chunk[1024];
        char *out = chunk;
        size_t room = sizeof chunk;
        bool stuck = !opened ||
                     (iconv(converter, &in, &length, &out, &room) == (size_t)-1 && errno != E2BIG);
        fewcast_text_append(text, chunk, sizeof chunk - room);
        if (!stuck) continue;
        fewcast_text_append(text, "\uFFFD", 3);
        in += unit;
        length -= unit;
        valid = false;
    }
    if (opened) (void)iconv_close(converter);
    return valid;
}

/* The well-formed sequences of the Unicode standard's table 3-7. */
static size_t sequence_length(const unsigned char *at, size_t left) {
    if (at[0] < 0x80) return 1;
    size_t length = at[0] < 0xC2 ? 0 : at[0] < 0xE0 ? 2 : at[0] < 0xF0 ? 3 : at[0] < 0xF5 ? 4 : 0;
    if (length == 0 || length > left) return 0;
    unsigned low = at[0] == 0xE0 ? 0xA0 : at[0] == 0xF0 ? 0x90 : 0x80;
    unsigned high = at[0] == 0xED ? 0x9F : at[0] == 0xF4 ? 0x8F : 0xBF;
    if (at[1] < low || at[1] > high) return 0;
    for (size_t i = 2; i < length; i++)
        if ((at[i] & 0xC0U) != 0x80) return 0;
    return length;
}

bool fewcast_append_as_utf8(fewcast_text *text, const char *bytes, size_t length) {
    for (size_t at = 0, step = 0; at < length; at += step) {
        step = sequence_length((const unsigned char *)bytes + at, length - at);
        if (step > 0) continue;
        (void)convert(text, "WINDOWS-1252", 1, bytes, length);
        return false;
    }
    fewcast_text_append(text, bytes, length);
    return true;
}

void fewcast_append_utf32(fewcast_text *text, const uint32_t *points, size_t count) {
    while (count > 0 && points[count - 1] == 0)
        count--;
    size_t plain = 0;
    fewcast_text_append(text, "", 0);
    for (; plain < count && points[plain] < 0x80; plain++)
        fewcast_text_append(text, &(char){(char)points[plain]}, 1);
    const char *encoding = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? "UTF-32BE" : "UTF-32LE";
    if (plain < count) (void)convert(text, encoding, 4, points + plain, 4 * (count - plain));
}
