#include "result/identity.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "job/option_table.h"

enum { LONGEST_LINE = 256 };

typedef struct identity_line {
    const char *text; /* NULL for none */
    int length, name_length;
} line;

void fewcast_identity_of_output(const char *identity, uint32_t shard, uint32_t shard_count,
                                uint64_t total_episodes, fewcast_text *out) {
    fewcast_text_printf(out, "shard = %u/%u\n", shard, shard_count);
    if (shard_count > 1) fewcast_text_printf(out, "episodes = %" PRIu64 "\n", total_episodes);
    fewcast_text_printf(out, "%s", identity);
}

/* Takes the next line from `*text`. */
static line take_line(const char **text) {
    line taken = {**text ? *text : NULL, (int)strcspn(*text, "\n"), 0};
    while (taken.name_length < taken.length && strncmp(*text + taken.name_length, " = ", 3) != 0)
        taken.name_length++;
    *text += taken.length + ((*text)[taken.length] != '\0');
    return taken;
}

static bool same_line(line a, line b) {
    return a.text && b.text && a.length == b.length &&
           memcmp(a.text, b.text, (size_t)a.length) == 0;
}

static bool has_name(line a, const char *name, size_t length) {
    return (size_t)a.name_length == length && memcmp(a.text, name, length) == 0;
}

/* The line of `text` with the name of `wanted`. A bank's name can hold " = ", so that names seem
 * to repeat: an equal line comes first. */
static line find_line(const char *text, line wanted) {
    line found = {0};
    for (line each; (each = take_line(&text)).text;) {
        if (same_line(each, wanted)) return each;
        if (!found.text && has_name(each, wanted.text, (size_t)wanted.name_length)) found = each;
    }
    return found;
}

double fewcast_identity_number(const char *identity, const char *name) {
    for (line each; (each = take_line(&identity)).text;)
        if (has_name(each, name, strlen(name)) && each.length > each.name_length + 3)
            return strtod(each.text + each.name_length + 3, NULL);
    return 0;
}

/* An option that is not given has an empty value, and a bank's has "none". */
static bool is_unset(line l) {
    size_t length = (size_t)(l.length - l.name_length);
    return length == strlen(" = ") ||
           (length == strlen(" = none") && !memcmp(l.text + l.name_length, " = none", length));
}

/* What it means that the name of `other` is absent. The line lies in `memory`. */
static line default_line(line other, char memory[LONGEST_LINE]) {
    char name[LONGEST_LINE / 2];
    (void)snprintf(name, sizeof name, "%.*s", other.name_length, other.text);
    const char *value = fewcast_option_default(name);
    (void)snprintf(memory, LONGEST_LINE, "%s = %.100s", name, value ? value : "none");
    const char *text = memory;
    return take_line(&text);
}

static bool only_rounds(line l) {
    static const char *const names[] = {"kernels", "blas", "scalapack ways"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (has_name(l, names[i], strlen(names[i]))) return true;
    return false;
}

static fewcast_status compare_lines(const char *path, line theirs, line ours,
                                    fewcast_warnings *warnings, fewcast_error *err) {
    char memory[LONGEST_LINE];
    bool absent = !theirs.text || !ours.text;
    if (!theirs.text) theirs = default_line(ours, memory);
    if (!ours.text) ours = default_line(theirs, memory);
    if (same_line(theirs, ours) || (absent && is_unset(theirs) && is_unset(ours)))
        return FEWCAST_OK;
    if (has_name(ours, "version", strlen("version"))) {
        fewcast_warn(warnings,
                     "%s has \"%.*s\", not \"%.*s\": a version may improve an estimator, and "
                     "saved episodes keep the values that theirs gave; sweep with --force computes "
                     "all afresh",
                     path, theirs.length, theirs.text, ours.length, ours.text);
        return FEWCAST_OK;
    }
    if (!only_rounds(ours))
        return fewcast_fail(err, FEWCAST_BAD_INPUT,
                            "%s belongs to another job: it has \"%.*s\", not \"%.*s\"", path,
                            theirs.length, theirs.text, ours.length, ours.text);
    fewcast_warn(warnings,
                 "%s has \"%.*s\", not \"%.*s\": its values are as good, but not bit-identical to "
                 "those of one unbroken run",
                 path, theirs.length, theirs.text, ours.length, ours.text);
    return FEWCAST_OK;
}

fewcast_status fewcast_identity_compare(const char *path, const char *theirs, const char *ours,
                                        fewcast_warnings *warnings, fewcast_error *err) {
    fewcast_status status = FEWCAST_OK;
    if (strcmp(theirs, ours) == 0) return status;
    const char *rest = ours;
    for (line each; status == FEWCAST_OK && (each = take_line(&rest)).text;)
        status = compare_lines(path, find_line(theirs, each), each, warnings, err);
    rest = theirs;
    for (line each; status == FEWCAST_OK && (each = take_line(&rest)).text;)
        status = compare_lines(path, each, find_line(ours, each), warnings, err);
    return status;
}
