#include "report/draw/escape.h"

#include <stdint.h>
#include <string.h>

enum { REPLACEMENT = 0xFFFD };

typedef struct character {
    uint32_t code; /* REPLACEMENT for what must not be shown */
    size_t bytes;
} character;

/* XML forbids most of these, and the rest move the cursor or reverse the text around them. */
static bool is_showable(uint32_t code) {
    if (code < 0x20 || (code >= 0x7F && code < 0xA0)) return false;
    if ((code >= 0x202A && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069)) return false;
    return code <= 0x10FFFF && (code < 0xD800 || code > 0xDFFF) && code != 0xFFFE && code != 0xFFFF;
}

static character decode(const char *text) {
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)text;
    uint32_t code = bytes[0];
    if (code < 0x80) return (character){is_showable(code) ? code : REPLACEMENT, 1};
    if (code < 0xC0 || code >= 0xF8) return (character){REPLACEMENT, 1};
    size_t length = 2U + (code >= 0xE0) + (code >= 0xF0);
    code &= 0x7FU >> length;
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xC0U) != 0x80U) return (character){REPLACEMENT, i};
        code = code << 6U | (bytes[i] & 0x3FU);
    }
    return (character){code >= smallest[length] && is_showable(code) ? code : REPLACEMENT, length};
}

/* wcwidth would need the locale, which a library may not set. */
static size_t columns_of(uint32_t code) {
    static const uint32_t ranges[][3] = {
        {0x0300, 0x036F, 0},   {0x1100, 0x115F, 2},   {0x200B, 0x200F, 0}, {0x2E80, 0xA4CF, 2},
        {0xAC00, 0xD7A3, 2},   {0xF900, 0xFAFF, 2},   {0xFE00, 0xFE0F, 0}, {0xFF01, 0xFF60, 2},
        {0x1F300, 0x1FAFF, 2}, {0x20000, 0x3FFFD, 2},
    };
    for (size_t i = 0; i < sizeof ranges / sizeof *ranges && code >= ranges[i][0]; i++)
        if (code <= ranges[i][1]) return ranges[i][2];
    return 1;
}

size_t fewcast_text_columns(const char *text) {
    size_t columns = 0;
    while (*text) {
        character next = decode(text);
        columns += columns_of(next.code);
        text += next.bytes;
    }
    return columns;
}

static void append_plain(fewcast_text *out, const char *text, character next) {
    if (next.code == REPLACEMENT)
        fewcast_text_append(out, "\xEF\xBF\xBD", 3);
    else
        fewcast_text_append(out, text, next.bytes);
}

static void append_markup(fewcast_text *out, const char *text, character next) {
    static const char special[] = "&<>\"'\n\t";
    static const char *const entities[] = {"&amp;", "&lt;", "&gt;", "&quot;", "&#39;", "\n", "\t"};
    const char *found = strchr(special, *text);
    if (found)
        fewcast_text_printf(out, "%s", entities[found - special]);
    else
        append_plain(out, text, next);
}

void fewcast_escape_markup(fewcast_text *out, const char *text) {
    fewcast_escape_markup_within(out, text, SIZE_MAX);
}

void fewcast_escape_markup_within(fewcast_text *out, const char *text, size_t columns) {
    size_t total = fewcast_text_columns(text);
    size_t head = total > columns ? columns / 2 : total;
    size_t tail_start = total > columns ? total - (columns - head) + 1 : total;
    bool elided = false;
    for (size_t at = 0; *text;) {
        character next = decode(text);
        size_t end = at + columns_of(next.code);
        if (end <= head || at >= tail_start) {
            append_markup(out, text, next);
        } else if (!elided) {
            fewcast_text_printf(out, "…");
            elided = true;
        }
        at = end;
        text += next.bytes;
    }
}

void fewcast_escape_terminal(fewcast_text *out, const char *text) {
    while (*text) {
        character next = decode(text);
        append_plain(out, text, next);
        text += next.bytes;
    }
}

static bool is_integer(const char *text) {
    text += *text == '-';
    return *text && text[strspn(text, "0123456789")] == '\0';
}

void fewcast_escape_csv(fewcast_text *out, const char *text) {
    char first = text[strspn(text, " ")];
    bool formula = first && strchr("=+-@\t\r", first) && !is_integer(text);
    bool quoted = strpbrk(text, ",;\"\t\r\n") != NULL;
    fewcast_text_printf(out, "%s%s", quoted ? "\"" : "", formula ? "'" : "");
    for (; *text; text++) {
        if (*text == '"') fewcast_text_append(out, text, 1);
        fewcast_text_append(out, text, 1);
    }
    if (quoted) fewcast_text_append(out, "\"", 1);
}
