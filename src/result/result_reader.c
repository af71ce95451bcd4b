#include "result/result_reader.h"

#include <errno.h>
#include <netcdf.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/memory.h"

enum { KNOWN_FORMAT = 1, MOST_DIMENSIONS = 5 };

static fewcast_status check(const fewcast_result *result, const char *what, int code,
                            fewcast_error *err) {
    if (code == NC_NOERR) return FEWCAST_OK;
    if (code == NC_ENOMEM) return fewcast_out_of_memory(err);
    return fewcast_fail(err, FEWCAST_BAD_INPUT, "%s: cannot read '%s' (%s)", result->path, what,
                        nc_strerror(code));
}

bool fewcast_result_has(const fewcast_result *result, const char *variable) {
    int id = 0;
    return nc_inq_varid(result->file, variable, &id) == NC_NOERR;
}

static int append_characters(int file, const char *name, size_t length, fewcast_text *text) {
    char *characters = fewcast_alloc(length + 1, 1);
    int code = characters ? nc_get_att_text(file, NC_GLOBAL, name, characters) : NC_ENOMEM;
    if (code == NC_NOERR) fewcast_text_printf(text, "%s", characters);
    free(characters);
    return code;
}

static int append_strings(int file, const char *name, size_t count, fewcast_text *text) {
    char **strings = fewcast_alloc(count, sizeof *strings);
    int code = strings ? nc_get_att_string(file, NC_GLOBAL, name, strings) : NC_ENOMEM;
    for (size_t i = 0; code == NC_NOERR && i < count; i++)
        fewcast_text_printf(text, "%s%s", i ? ", " : "", strings[i] ? strings[i] : "");
    if (code == NC_NOERR) nc_free_string(count, strings);
    free(strings);
    return code;
}

static int append_reals(int file, const char *name, size_t count, fewcast_text *text) {
    double *values = fewcast_alloc(count, sizeof *values);
    int code = values ? nc_get_att_double(file, NC_GLOBAL, name, values) : NC_ENOMEM;
    for (size_t i = 0; code == NC_NOERR && i < count; i++)
        fewcast_text_printf(text, "%s%.15g", i ? ", " : "", values[i]);
    free(values);
    return code;
}

/* A seed has more digits than a double keeps. */
static int append_unsigned(int file, const char *name, size_t count, fewcast_text *text) {
    unsigned long long *values = fewcast_alloc(count, sizeof *values);
    int code = values ? nc_get_att_ulonglong(file, NC_GLOBAL, name, values) : NC_ENOMEM;
    for (size_t i = 0; code == NC_NOERR && i < count; i++)
        fewcast_text_printf(text, "%s%llu", i ? ", " : "", values[i]);
    free(values);
    return code;
}

fewcast_status fewcast_result_attribute(const fewcast_result *result, const char *name, char **out,
                                        fewcast_error *err) {
    *out = NULL;
    nc_type type = NC_NAT;
    size_t count = 0;
    int code = nc_inq_att(result->file, NC_GLOBAL, name, &type, &count);
    if (code == NC_ENOTATT) return FEWCAST_OK;
    if (code != NC_NOERR) return check(result, name, code, err);

    fewcast_text text = {0};
    fewcast_text_append(&text, "", 0);
    if (type == NC_CHAR)
        code = append_characters(result->file, name, count, &text);
    else if (type == NC_STRING)
        code = append_strings(result->file, name, count, &text);
    else if (type == NC_UINT64)
        code = append_unsigned(result->file, name, count, &text);
    else
        code = append_reals(result->file, name, count, &text);
    if (text.failed) code = NC_ENOMEM;
    if (code == NC_NOERR)
        *out = text.data;
    else
        fewcast_text_free(&text);
    return check(result, name, code, err);
}

static int find_coordinate(int file, const char *name, int *id, size_t *length) {
    int rank = 0;
    int dimension = 0;
    int code = nc_inq_varid(file, name, id);
    if (code == NC_NOERR) code = nc_inq_varndims(file, *id, &rank);
    if (code == NC_NOERR && rank != 1) code = NC_EBADDIM;
    if (code == NC_NOERR) code = nc_inq_vardimid(file, *id, &dimension);
    if (code == NC_NOERR) code = nc_inq_dimlen(file, dimension, length);
    return code;
}

static fewcast_status read_names(const fewcast_result *result, const char *name, char ***out,
                                 size_t *count, fewcast_error *err) {
    int id = 0;
    size_t length = 0;
    int code = find_coordinate(result->file, name, &id, &length);
    if (code != NC_NOERR) return check(result, name, code, err);
    *out = fewcast_alloc(length, sizeof **out);
    if (!*out) return fewcast_out_of_memory(err);
    for (size_t i = 0; i < length; i++) {
        char *stored = NULL;
        code = nc_get_var1_string(result->file, id, &i, &stored);
        if (code != NC_NOERR) return check(result, name, code, err);
        (*out)[i] = fewcast_strdup(stored ? stored : "");
        nc_free_string(1, &stored);
        if (!(*out)[i]) return fewcast_out_of_memory(err);
        *count = i + 1;
    }
    return FEWCAST_OK;
}

static fewcast_status read_list(const fewcast_result *result, const char *name, fewcast_list *list,
                                fewcast_error *err) {
    int id = 0;
    int code = find_coordinate(result->file, name, &id, &list->count);
    if (code != NC_NOERR) return check(result, name, code, err);
    list->values = fewcast_alloc(list->count, sizeof *list->values);
    if (!list->values) return fewcast_out_of_memory(err);
    code = nc_get_var_uint(result->file, id, list->values);
    for (size_t i = 1; code == NC_NOERR && i < list->count; i++)
        if (list->values[i] <= list->values[i - 1])
            return fewcast_fail(err, FEWCAST_BAD_INPUT, "%s: '%s' is not in ascending order",
                                result->path, name);
    return check(result, name, code, err);
}

static fewcast_status read_episodes(fewcast_result *result, fewcast_error *err) {
    int id = 0;
    size_t length = 0;
    size_t start = 0;
    unsigned long long first = 0;
    int code = find_coordinate(result->file, "episode", &id, &length);
    if (code == NC_NOERR && length > 0)
        code = nc_get_var1_ulonglong(result->file, id, &start, &first);
    result->first_episode = first;
    result->episodes = length;
    return check(result, "episode", code, err);
}

static fewcast_status check_format(const fewcast_result *result, fewcast_error *err) {
    size_t count = 0;
    int version = 0;
    if (nc_inq_attlen(result->file, NC_GLOBAL, "format_version", &count) != NC_NOERR ||
        count != 1 ||
        nc_get_att_int(result->file, NC_GLOBAL, "format_version", &version) != NC_NOERR)
        return fewcast_fail(err, FEWCAST_BAD_INPUT,
                            "%s is not a fewcast result: it has no format_version", result->path);
    if (version != KNOWN_FORMAT)
        return fewcast_fail(err, FEWCAST_BAD_INPUT,
                            "%s has format_version %d, and this fewcast reads version %d",
                            result->path, version, KNOWN_FORMAT);
    if (!fewcast_result_has(result, "true_accuracy"))
        return fewcast_fail(err, FEWCAST_BAD_INPUT,
                            "%s is not the result of a sweep or a study: it has no true_accuracy",
                            result->path);
    return FEWCAST_OK;
}

/* NetCDF would take a path that looks like a URL to the network, so it gets the real path. */
static fewcast_status open_file(fewcast_result *result, fewcast_error *err) {
    struct stat about;
    char *real = realpath(result->path, NULL);
    if (!real)
        return fewcast_fail(err, FEWCAST_BAD_INPUT, "cannot open %s: %s", result->path,
                            strerror(errno));
    bool regular = stat(real, &about) == 0 && S_ISREG(about.st_mode);
    int file = -1;
    int code = regular ? nc_open(real, NC_NOWRITE, &file) : NC_ENOTNC;
    free(real);
    if (code == NC_ENOTNC)
        return fewcast_fail(err, FEWCAST_BAD_INPUT,
                            "%s is not a fewcast result: it is not a NetCDF file", result->path);
    if (code != NC_NOERR)
        return fewcast_fail(err, FEWCAST_BAD_INPUT, "cannot open %s: %s", result->path,
                            code == NC_EHDFERR ? "it is damaged, cut short or open for writing"
                                               : nc_strerror(code));
    result->file = file;
    return check_format(result, err);
}

static fewcast_status read_description(fewcast_result *result, fewcast_error *err) {
    char *sampler = NULL;
    fewcast_status status = read_names(result, "bank", &result->banks, &result->bank_count, err);
    if (status == FEWCAST_OK && fewcast_result_has(result, "estimator"))
        status =
            read_names(result, "estimator", &result->estimators, &result->estimator_count, err);
    if (status == FEWCAST_OK) status = read_list(result, "ways", &result->ways, err);
    if (status == FEWCAST_OK) status = read_list(result, "shots", &result->shots, err);
    if (status == FEWCAST_OK) status = read_episodes(result, err);
    if (status == FEWCAST_OK)
        status = fewcast_result_attribute(result, "study", &result->study, err);
    if (status == FEWCAST_OK) status = fewcast_result_attribute(result, "sampler", &sampler, err);
    result->disjoint = sampler && strcmp(sampler, "disjoint") == 0;
    free(sampler);
    if (status == FEWCAST_OK && !(result->bank_count && result->ways.count && result->shots.count))
        return fewcast_fail(err, FEWCAST_BAD_INPUT, "%s has no bank, no ways or no shots",
                            result->path);
    return status;
}

fewcast_status fewcast_result_open(const char *path, fewcast_result **out, fewcast_error *err) {
    *out = NULL;
    fewcast_result *result = fewcast_alloc(1, sizeof *result);
    if (!result) return fewcast_out_of_memory(err);
    result->file = -1;
    result->path = fewcast_strdup(path);
    fewcast_status status = result->path ? open_file(result, err) : fewcast_out_of_memory(err);
    if (status == FEWCAST_OK) status = read_description(result, err);
    if (status == FEWCAST_OK)
        *out = result;
    else
        fewcast_result_close(result);
    return status;
}

void fewcast_result_close(fewcast_result *result) {
    if (!result) return;
    if (result->file >= 0) (void)nc_close(result->file);
    fewcast_free_strings(result->banks, result->bank_count);
    fewcast_free_strings(result->estimators, result->estimator_count);
    free(result->ways.values);
    free(result->shots.values);
    free(result->study);
    free(result->path);
    free(result);
}

/* Dimensions are matched by name, so a file that xarray has transposed is read right. */
static int locate(int file, int id, fewcast_result_index cell, uint64_t first, size_t count,
                  size_t *starts, size_t *counts) {
    static const char *const names[MOST_DIMENSIONS] = {"bank", "ways", "shots", "estimator",
                                                       "episode"};
    const size_t places[MOST_DIMENSIONS] = {cell.bank, cell.ways, cell.shots, cell.estimator,
                                            first};
    int rank = 0;
    int dimensions[MOST_DIMENSIONS];
    int code = nc_inq_varndims(file, id, &rank);
    if (code == NC_NOERR && rank > MOST_DIMENSIONS) code = NC_EBADDIM;
    if (code == NC_NOERR) code = nc_inq_vardimid(file, id, dimensions);
    int episode_axes = 0;
    for (int i = 0; code == NC_NOERR && i < rank; i++) {
        char name[NC_MAX_NAME + 1] = "";
        code = nc_inq_dimname(file, dimensions[i], name);
        size_t which = 0;
        while (which < MOST_DIMENSIONS && strcmp(name, names[which]) != 0)
            which++;
        if (which == MOST_DIMENSIONS) return NC_EBADDIM;
        bool is_episode = which == MOST_DIMENSIONS - 1;
        episode_axes += is_episode;
        starts[i] = places[which];
        counts[i] = is_episode ? count : 1;
    }
    if (code == NC_NOERR && episode_axes != 1 && count != 1) code = NC_EBADDIM;
    return code;
}

fewcast_status fewcast_result_read(const fewcast_result *result, const char *variable,
                                   fewcast_result_index cell, uint64_t first, size_t count,
                                   double *out, fewcast_error *err) {
    if (count == 0) return FEWCAST_OK;
    int id = 0;
    size_t starts[MOST_DIMENSIONS] = {0};
    size_t counts[MOST_DIMENSIONS] = {0};
    int code = nc_inq_varid(result->file, variable, &id);
    if (code == NC_NOERR) code = locate(result->file, id, cell, first, count, starts, counts);
    if (code == NC_NOERR) code = nc_get_vara_double(result->file, id, starts, counts, out);
    return check(result, variable, code, err);
}
