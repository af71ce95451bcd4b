#include "data/query_bank.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

#define UNMATCHED UINT32_MAX
enum { MOST_NAMED = 5 };

typedef struct {
    const char *name;
    uint32_t index;
} named_class;

static int by_name(const void *a, const void *b) {
    return strcmp(((const named_class *)a)->name, ((const named_class *)b)->name);
}

/* Writes, for each class of either pool, the other's class of that name. */
static bool match_classes(const fewcast_pool *pool, const fewcast_pool *queries, uint32_t *theirs,
                          uint32_t *ours) {
    named_class *sorted = fewcast_alloc(queries->classes, sizeof *sorted);
    if (!sorted) return false;
    for (uint32_t c = 0; c < queries->classes; c++) {
        sorted[c] = (named_class){queries->class_names[c], c};
        ours[c] = UNMATCHED;
    }
    qsort(sorted, queries->classes, sizeof *sorted, by_name);
    for (uint32_t c = 0; c < pool->classes; c++) {
        const named_class *found = bsearch(&(named_class){pool->class_names[c], c}, sorted,
                                           queries->classes, sizeof *sorted, by_name);
        theirs[c] = found ? found->index : UNMATCHED;
        if (found) ours[found->index] = c;
    }
    free(sorted);
    return true;
}

/* Names the first few, and returns how many there are. */
static size_t list_unmatched(const fewcast_pool *pool, const uint32_t *matches, fewcast_text *out) {
    size_t count = 0;
    for (size_t c = 0; c < pool->classes; c++)
        if (matches[c] == UNMATCHED && count++ < MOST_NAMED)
            fewcast_text_printf(out, "%s'%.60s'", count > 1 ? ", " : "", pool->class_names[c]);
    if (count > MOST_NAMED) fewcast_text_printf(out, " and %zu more", count - MOST_NAMED);
    return count;
}

static fewcast_status check_classes(const fewcast_pool *pool, const fewcast_pool *queries,
                                    const uint32_t *theirs, const uint32_t *ours, bool wants_all,
                                    fewcast_warnings *warnings, fewcast_error *err) {
    fewcast_text lacking = {0};
    fewcast_text extra = {0};
    size_t lacking_count = list_unmatched(pool, theirs, &lacking);
    size_t extra_count = list_unmatched(queries, ours, &extra);
    fewcast_status status = FEWCAST_OK;
    if (lacking.failed || extra.failed) {
        status = fewcast_out_of_memory(err);
    } else if (lacking_count > 0 && pool->classes - lacking_count < 2) {
        status = fewcast_fail(err, FEWCAST_BAD_INPUT,
                              "classes are matched by name, and it has %zu of the bank's %zu: it "
                              "lacks %s%s%s",
                              pool->classes - lacking_count, pool->classes, lacking.data,
                              extra_count ? ", and has " : "", extra_count ? extra.data : "");
    } else {
        if (lacking_count > 0)
            fewcast_warn(warnings, "it has no row of %zu of the bank's %zu classes: %s",
                         lacking_count, pool->classes, lacking.data);
        if (extra_count > 0 && wants_all)
            fewcast_warn(warnings,
                         "the bank lacks %zu of its %zu classes, so they are left out: %s",
                         extra_count, queries->classes, extra.data);
    }
    fewcast_text_free(&lacking);
    fewcast_text_free(&extra);
    return status;
}

/* The bank's values are about 1 in these coordinates, and products must fit single precision. */
static fewcast_status check_scale(const fewcast_pool *queries, fewcast_error *err) {
    const float largest = 1e12F;
    for (size_t i = 0; i < queries->rows * queries->dimensions; i++)
        if (!(fabsf(queries->values[i]) <= largest))
            return fewcast_fail(err, FEWCAST_BAD_INPUT,
                                "row %u has a value over %g times the range of the bank's",
                                queries->source_rows[i / queries->dimensions], (double)largest);
    return FEWCAST_OK;
}

/* Returns the row after the last. */
static uint32_t copy_class(const fewcast_pool *from, size_t c, float *values, uint32_t *source_rows,
                           uint32_t row) {
    size_t size = fewcast_pool_class_size(from, c);
    memcpy(values + row * from->dimensions, fewcast_pool_row(from, from->class_start[c]),
           size * from->dimensions * sizeof *values);
    memcpy(source_rows + row, from->source_rows + from->class_start[c], size * sizeof *source_rows);
    return row + (uint32_t)size;
}

static bool interleave(fewcast_pool *pool, const fewcast_pool *queries, const uint32_t *theirs) {
    size_t most = pool->rows + queries->rows;
    float *values = fewcast_alloc_aligned(most, pool->dimensions * sizeof *values);
    uint32_t *source_rows = fewcast_alloc(most, sizeof *source_rows);
    uint32_t *counts = fewcast_alloc(pool->classes, sizeof *counts);
    if (!values || !source_rows || !counts) {
        free(values);
        free(source_rows);
        free(counts);
        return false;
    }
    uint32_t row = 0;
    for (size_t c = 0; c < pool->classes; c++) {
        uint32_t first_query = copy_class(pool, c, values, source_rows, row);
        pool->class_start[c] = row;
        row = theirs[c] == UNMATCHED
                  ? first_query
                  : copy_class(queries, theirs[c], values, source_rows, first_query);
        counts[c] = row - first_query;
    }
    pool->rows = pool->class_start[pool->classes] = row;
    free(pool->values);
    free(pool->source_rows);
    pool->values = values;
    pool->source_rows = source_rows;
    pool->query_counts = counts;
    fewcast_pool_hash(pool);
    return true;
}

fewcast_status fewcast_pool_add_queries(fewcast_pool *pool, const fewcast_pool *queries,
                                        bool wants_all, fewcast_warnings *warnings,
                                        fewcast_error *err) {
    uint32_t *theirs = fewcast_alloc(pool->classes + queries->classes, sizeof *theirs);
    if (!theirs) return fewcast_out_of_memory(err);
    uint32_t *ours = theirs + pool->classes;
    fewcast_status status =
        match_classes(pool, queries, theirs, ours)
            ? check_classes(pool, queries, theirs, ours, wants_all, warnings, err)
            : fewcast_out_of_memory(err);
    if (status == FEWCAST_OK) status = check_scale(queries, err);
    if (status == FEWCAST_OK && !interleave(pool, queries, theirs))
        status = fewcast_out_of_memory(err);
    free(theirs);
    return status;
}
