#include "predict/priors.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* Reads a weight, perhaps with a per cent sign, and the separator or the end that follows it. */
static bool scan_weight(const char **cursor, double *weight) {
    char *end = NULL;
    *weight = strtod(*cursor, &end);
    if (end == *cursor || !isfinite(*weight) || *weight < 0) return false;
    const char *next = end + strspn(end, " ");
    if (*next == '%') {
        *weight /= 100;
        next += 1 + strspn(next + 1, " ");
    }
    if (*next && !strchr(",;", *next)) return false;
    *cursor = next + (*next != '\0');
    return true;
}

static fewcast_status read_in_order(const char *text, const fewcast_pool *pool, double *weights,
                                    fewcast_error *err) {
    size_t count = 0;
    for (const char *cursor = text; *cursor; count++) {
        double weight = 0;
        if (!scan_weight(&cursor, &weight))
            return fewcast_fail(err, FEWCAST_BAD_INPUT,
                                "expected weights of 0 or more, as in cat=3,dog=1 or 0.75,0.25, "
                                "found '%s'",
                                text);
        if (count < pool->classes) weights[count] = weight;
    }
    if (count == pool->classes) return FEWCAST_OK;
    return fewcast_fail(err, FEWCAST_BAD_INPUT, "there are %zu weights for %zu classes", count,
                        pool->classes);
}

/* The class with this name as typed, or else without its blanks; pool->classes for none. */
static size_t find_class(const fewcast_pool *pool, const char *name, size_t length) {
    for (;;) {
        for (size_t c = 0; c < pool->classes; c++)
            if (!strncmp(pool->class_names[c], name, length) && !pool->class_names[c][length])
                return c;
        if (length == 0 || (name[0] != ' ' && name[length - 1] != ' ')) return pool->classes;
        name += name[0] == ' ';
        length--;
    }
}

/* A name may hold commas and equals signs: it ends at the first '=' that a weight follows. */
static fewcast_status read_named_weight(const char **cursor, const fewcast_pool *pool,
                                        double *weights, fewcast_error *err) {
    const char *name = *cursor;
    for (const char *equals = strchr(name, '='); equals; equals = strchr(equals + 1, '=')) {
        double weight = 0;
        *cursor = equals + 1;
        if (!scan_weight(cursor, &weight)) continue;
        size_t c = find_class(pool, name, (size_t)(equals - name));
        if (c == pool->classes)
            return fewcast_fail(err, FEWCAST_BAD_INPUT, "there is no class '%.*s'",
                                (int)(equals - name), name);
        if (!isnan(weights[c]))
            return fewcast_fail(err, FEWCAST_BAD_INPUT, "the class '%s' has two weights",
                                pool->class_names[c]);
        weights[c] = weight;
        return FEWCAST_OK;
    }
    return fewcast_fail(err, FEWCAST_BAD_INPUT,
                        "expected NAME=WEIGHT with a weight of 0 or more, found '%s'", name);
}

static fewcast_status read_by_name(const char *text, const fewcast_pool *pool, double *weights,
                                   fewcast_error *err) {
    for (size_t c = 0; c < pool->classes; c++)
        weights[c] = NAN;
    fewcast_status status = FEWCAST_OK;
    while (*text && status == FEWCAST_OK)
        status = read_named_weight(&text, pool, weights, err);
    for (size_t c = 0; c < pool->classes && status == FEWCAST_OK; c++)
        if (isnan(weights[c]))
            status = fewcast_fail(err, FEWCAST_BAD_INPUT, "the class '%s' has no weight",
                                  pool->class_names[c]);
    return status;
}

fewcast_status fewcast_parse_priors(const char *text, const fewcast_pool *pool, double *shares,
                                    fewcast_error *err) {
    fewcast_status status = FEWCAST_OK;
    if (strcasecmp(text, "shots") == 0)
        for (size_t c = 0; c < pool->classes; c++)
            shares[c] = (double)fewcast_pool_class_size(pool, c);
    else if (strchr(text, '='))
        status = read_by_name(text, pool, shares, err);
    else
        status = read_in_order(text, pool, shares, err);

    double total = 0;
    for (size_t c = 0; c < pool->classes && status == FEWCAST_OK; c++)
        total += shares[c];
    if (status == FEWCAST_OK && !(total > 0 && isfinite(total)))
        status = fewcast_fail(err, FEWCAST_BAD_INPUT, "the weights add up to %g", total);
    for (size_t c = 0; c < pool->classes && status == FEWCAST_OK; c++)
        shares[c] /= total;
    if (status != FEWCAST_OK) fewcast_error_prefix(err, "priors");
    return status;
}
