#include "base/numbers.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

enum { LONGEST_LIST = 1 << 24 };
static const char BLANKS[] = " \t";
static const char SEPARATORS[] = ", \t";

static bool scan_digits(const char **cursor, uint64_t *value) {
    const char *at = *cursor;
    if (!isdigit((unsigned char)*at)) return false;
    for (*value = 0; isdigit((unsigned char)*at); at++) {
        if (__builtin_mul_overflow(*value, 10U, value) ||
            __builtin_add_overflow(*value, (unsigned)(*at - '0'), value))
            return false;
        if (at[1] == '_' && isdigit((unsigned char)at[2])) at++;
    }
    *cursor = at;
    return true;
}

static bool scan_count(const char **cursor, uint64_t *value) {
    *cursor += strspn(*cursor, BLANKS);
    if (!scan_digits(cursor, value)) return false;
    if (**cursor != 'e' && **cursor != 'E') return true;
    *cursor += (*cursor)[1] == '+' ? 2 : 1;
    uint64_t exponent = 0;
    if (!scan_digits(cursor, &exponent) || exponent > 19) return false;
    while (exponent-- > 0)
        if (__builtin_mul_overflow(*value, 10U, value)) return false;
    return true;
}

fewcast_status fewcast_parse_count(const char *text, uint64_t *value, fewcast_error *err) {
    const char *cursor = text;
    if (scan_count(&cursor, value) && cursor[strspn(cursor, BLANKS)] == '\0') return FEWCAST_OK;
    return fewcast_fail(err, FEWCAST_BAD_INPUT, "expected a whole number, found '%s'", text);
}

typedef struct {
    uint64_t first, last, step;
} range;

static bool skip_colon(const char **cursor) {
    const char *next = *cursor + strspn(*cursor, BLANKS);
    if (*next != ':') return false;
    *cursor = next + 1;
    return true;
}

static bool scan_range(const char **cursor, range *item) {
    *item = (range){.step = 1};
    /* A leading zero is most likely the tail of "1,000". */
    if (**cursor == '0' && isdigit((unsigned char)(*cursor)[1])) return false;
    if (!scan_count(cursor, &item->first)) return false;
    item->last = item->first;
    if (skip_colon(cursor) && !scan_count(cursor, &item->last)) return false;
    if (skip_colon(cursor) && !scan_count(cursor, &item->step)) return false;
    return item->step > 0 && item->first <= item->last && item->last <= INT32_MAX &&
           strchr(SEPARATORS, **cursor);
}

static fewcast_status append_range(fewcast_list *list, range item, fewcast_error *err) {
    size_t count = (item.last - item.first) / item.step + 1;
    if (list->count + count > LONGEST_LIST)
        return fewcast_fail(err, FEWCAST_BAD_INPUT, "a list holds at most %d values", LONGEST_LIST);
    uint32_t *grown = fewcast_realloc(list->values, list->count + count, sizeof *grown);
    if (!grown) return fewcast_out_of_memory(err);
    list->values = grown;
    for (size_t i = 0; i < count; i++)
        grown[list->count++] = (uint32_t)(item.first + i * item.step);
    return FEWCAST_OK;
}

int fewcast_compare_u32(const void *a, const void *b) {
    uint32_t left = *(const uint32_t *)a;
    uint32_t right = *(const uint32_t *)b;
    return (left > right) - (left < right);
}

static void sort_distinct(fewcast_list *list) {
    qsort(list->values, list->count, sizeof *list->values, fewcast_compare_u32);
    size_t kept = 1;
    for (size_t i = 1; i < list->count; i++)
        if (list->values[i] != list->values[kept - 1]) list->values[kept++] = list->values[i];
    list->count = kept;
}

fewcast_status fewcast_parse_list(const char *text, fewcast_list *list, fewcast_error *err) {
    fewcast_list parsed = {0};
    fewcast_status status = FEWCAST_OK;
    const char *cursor = text + strspn(text, SEPARATORS);
    do {
        range item;
        if (scan_range(&cursor, &item))
            status = append_range(&parsed, item, err);
        else
            status = fewcast_fail(err, FEWCAST_BAD_INPUT,
                                  "expected whole numbers or rising ranges, such as 2,5,10 or "
                                  "2:50 or 10:50:10, found '%s'",
                                  text);
        cursor += strspn(cursor, SEPARATORS);
    } while (status == FEWCAST_OK && *cursor);
    if (status != FEWCAST_OK) {
        free(parsed.values);
        return status;
    }
    sort_distinct(&parsed);
    free(list->values);
    *list = parsed;
    return FEWCAST_OK;
}

void fewcast_list_format(const fewcast_list *list, fewcast_text *text) {
    for (size_t i = 0; i < list->count; i++) {
        size_t last = i;
        while (last + 1 < list->count && list->values[last + 1] == list->values[last] + 1)
            last++;
        fewcast_text_printf(text, "%s%u", i ? "," : "", list->values[i]);
        if (last < i + 2) continue;
        fewcast_text_printf(text, ":%u", list->values[last]);
        i = last;
    }
}
