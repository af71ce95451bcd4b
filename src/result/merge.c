#include "result/merge.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/memory.h"
#include "result/fingerprint.h"
#include "result/result_file.h"
#include "result/shards.h"

enum { MOST_DIMENSIONS = 5, BUFFER_BYTES = 4 << 20 };

typedef struct variable {
    char name[NC_MAX_NAME + 1];
    nc_type type;
    int rank, attributes;
    int episode_axis; /* -1 when it has none */
    char dimensions[MOST_DIMENSIONS][NC_MAX_NAME + 1];
    size_t lengths[MOST_DIMENSIONS];
} variable;

static fewcast_status unreadable(const fewcast_result *part, int code, fewcast_error *err) {
    if (code == NC_NOERR) return FEWCAST_OK;
    return fewcast_fail(err, FEWCAST_BAD_INPUT, "cannot read %s: %s", part->path,
                        nc_strerror(code));
}

static int inspect(int file, int id, variable *v) {
    int dimensions[MOST_DIMENSIONS];
    *v = (variable){.episode_axis = -1};
    int code = nc_inq_varndims(file, id, &v->rank);
    if (code == NC_NOERR && v->rank > MOST_DIMENSIONS) return NC_EMAXDIMS;
    if (code == NC_NOERR)
        code = nc_inq_var(file, id, v->name, &v->type, NULL, dimensions, &v->attributes);
    for (int d = 0; d < v->rank && code == NC_NOERR; d++) {
        code = nc_inq_dim(file, dimensions[d], v->dimensions[d], &v->lengths[d]);
        if (strcmp(v->dimensions[d], "episode") == 0) v->episode_axis = d;
    }
    return code;
}

/* The scores, and whatever else sums over episodes, are made anew. */
static bool is_kept(const variable *v) {
    static const char *const labels[] = {"bank", "ways", "shots", "estimator", "class_name"};
    for (size_t i = 0; i < sizeof labels / sizeof *labels; i++)
        if (strcmp(v->name, labels[i]) == 0) return true;
    return v->episode_axis >= 0 && v->type != NC_STRING;
}

static void copy_attributes(fewcast_result_file *file, int source, int from, int to, int count) {
    for (int a = 0; a < count && file->code == NC_NOERR; a++) {
        char name[NC_MAX_NAME + 1];
        if (fewcast_result_check(file, nc_inq_attname(source, from, a, name)))
            fewcast_result_check(file, nc_copy_att(source, from, name, file->id, to));
    }
}

static void define_like(fewcast_result_file *file, int source, int id, const variable *v,
                        uint64_t episodes) {
    int dimensions[MOST_DIMENSIONS];
    for (int d = 0; d < v->rank && file->code == NC_NOERR; d++) {
        if (nc_inq_dimid(file->id, v->dimensions[d], &dimensions[d]) == NC_NOERR) continue;
        size_t length = d == v->episode_axis ? episodes : v->lengths[d];
        fewcast_result_check(file, nc_def_dim(file->id, v->dimensions[d], length, &dimensions[d]));
    }
    int copy = 0;
    if (file->code == NC_NOERR &&
        fewcast_result_check(file,
                             nc_def_var(file->id, v->name, v->type, v->rank, dimensions, &copy)))
        copy_attributes(file, source, id, copy, v->attributes);
}

static fewcast_status describe_whole(fewcast_result_file *file, const fewcast_result *model,
                                     const fewcast_shard *shards, size_t count,
                                     fewcast_error *err) {
    fewcast_usage usage = {0};
    for (size_t i = 0; i < count; i++) {
        const fewcast_usage *part = &shards[i].header.usage;
        usage.wall_seconds += part->wall_seconds;
        usage.core_seconds += part->core_seconds;
        usage.runs += part->runs;
        if (part->ranks > usage.ranks) usage.ranks = part->ranks;
    }
    fewcast_result_set_usage(file, &usage);
    fewcast_result_set_count(file, "shard", NC_INT, 0);
    fewcast_result_set_count(file, "shard_count", NC_INT, 1);
    char *job = NULL;
    fewcast_status status = fewcast_result_attribute(model, "job", &job, err);
    char *line = job ? strstr(job, "\nshard = ") : NULL;
    const char *rest = line ? strchr(line + 1, '\n') : NULL;
    if (rest) memmove(line, rest, strlen(rest) + 1);
    fewcast_result_set_text(file, "job", job);
    free(job);
    return status;
}

static fewcast_status define_whole(fewcast_result_file *file, const fewcast_result *model,
                                   const fewcast_shard *shards, size_t count, fewcast_error *err) {
    int variables = 0;
    int attributes = 0;
    int code = nc_inq(model->file, NULL, &variables, &attributes, NULL);
    for (int id = 0; id < variables && code == NC_NOERR; id++) {
        variable v;
        code = inspect(model->file, id, &v);
        if (code == NC_NOERR && is_kept(&v))
            define_like(file, model->file, id, &v, shards[0].header.total_episodes);
    }
    if (code != NC_NOERR) return unreadable(model, code, err);
    copy_attributes(file, model->file, NC_GLOBAL, NC_GLOBAL, attributes);
    return describe_whole(file, model, shards, count, err);
}

/* The largest piece of the variable that the buffer holds, made of whole inner dimensions. */
static void choose_piece(const variable *v, size_t *piece) {
    size_t room = BUFFER_BYTES / sizeof(double);
    for (int d = v->rank; d-- > 0;) {
        piece[d] = fewcast_min(v->lengths[d], room);
        room /= piece[d];
    }
}

static bool next_piece(const variable *v, const size_t *piece, size_t *start) {
    for (int d = v->rank; d-- > 0;) {
        start[d] += piece[d];
        if (start[d] < v->lengths[d]) return true;
        start[d] = 0;
    }
    return false;
}

/* Returns the NetCDF code of reading. */
static int copy_values(fewcast_result_file *file, int to, const fewcast_result *part, int from,
                       const variable *v, void *buffer) {
    size_t piece[MOST_DIMENSIONS];
    size_t start[MOST_DIMENSIONS] = {0};
    choose_piece(v, piece);
    do {
        size_t count[MOST_DIMENSIONS];
        size_t place[MOST_DIMENSIONS];
        size_t values = 1;
        for (int d = 0; d < v->rank; d++) {
            count[d] = fewcast_min(piece[d], v->lengths[d] - start[d]);
            place[d] = start[d] + (d == v->episode_axis ? part->first_episode : 0);
            values *= count[d];
        }
        int code = nc_get_vara(part->file, from, start, count, buffer);
        if (code != NC_NOERR) return code;
        fewcast_result_check(file, nc_put_vara(file->id, to, place, count, buffer));
        if (v->type == NC_STRING) (void)nc_free_string(values, buffer);
    } while (file->code == NC_NOERR && next_piece(v, piece, start));
    return NC_NOERR;
}

static bool fits(const variable *whole, const variable *part) {
    if (whole->type != part->type || whole->type > NC_STRING || whole->rank != part->rank ||
        whole->episode_axis != part->episode_axis)
        return false;
    for (int d = 0; d < whole->rank; d++)
        if (part->lengths[d] == 0 ||
            (d != whole->episode_axis && whole->lengths[d] != part->lengths[d]))
            return false;
    return true;
}

/* Only the `model` gives the variables without episodes. */
static fewcast_status copy_part(fewcast_result_file *file, const fewcast_result *part, bool model,
                                void *buffer, fewcast_error *err) {
    int variables = 0;
    fewcast_result_check(file, nc_inq_nvars(file->id, &variables));
    for (int to = 0; to < variables && file->code == NC_NOERR; to++) {
        variable whole;
        if (!fewcast_result_check(file, inspect(file->id, to, &whole))) break;
        if (whole.episode_axis < 0 && !model) continue;
        variable found;
        int from = 0;
        if (nc_inq_varid(part->file, whole.name, &from) != NC_NOERR ||
            inspect(part->file, from, &found) != NC_NOERR || !fits(&whole, &found))
            return fewcast_fail(err, FEWCAST_BAD_INPUT, "%s lacks %s, or has it in another shape",
                                part->path, whole.name);
        int code = copy_values(file, to, part, from, &found, buffer);
        if (code != NC_NOERR) return unreadable(part, code, err);
    }
    return fewcast_result_status(file, err);
}

static fewcast_status join(fewcast_result_file *file, const fewcast_shard *shards, size_t count,
                           fewcast_error *err) {
    void *buffer = fewcast_alloc(BUFFER_BYTES, 1);
    if (!buffer) return fewcast_out_of_memory(err);
    fewcast_status status = FEWCAST_OK;
    bool defined = false;
    bool disjoint = false;
    for (size_t i = 0; i < count && status == FEWCAST_OK; i++) {
        if (shards[i].episodes == 0) continue;
        fewcast_result *part = NULL;
        status = fewcast_result_open(shards[i].path, &part, err);
        if (status != FEWCAST_OK) break;
        if (!defined) status = define_whole(file, part, shards, count, err);
        if (status == FEWCAST_OK) status = copy_part(file, part, !defined, buffer, err);
        defined = true;
        disjoint = part->disjoint;
        fewcast_result_close(part);
    }
    free(buffer);
    return status == FEWCAST_OK ? fewcast_result_finish(file, disjoint, err) : status;
}

/* An earlier result of the same job may go, unless it has more episodes. */
static fewcast_status check_replaceable(const char *output, const fewcast_result_header *ours,
                                        fewcast_error *err) {
    struct stat found;
    if (stat(output, &found) != 0 || found.st_size == 0) return FEWCAST_OK;
    fewcast_result *old = NULL;
    fewcast_result_header theirs = {0};
    fewcast_status status = fewcast_result_open(output, &old, err);
    if (status == FEWCAST_OK) status = fewcast_result_read_header(old, &theirs, err);
    if (status == FEWCAST_OK)
        status =
            fewcast_fingerprint_compare(output, theirs.fingerprint, ours->fingerprint, NULL, err);
    if (status == FEWCAST_OK && theirs.total_episodes > ours->total_episodes)
        status = fewcast_fail(err, FEWCAST_BAD_INPUT,
                              "%s has %" PRIu64 " episodes, more than the shards' %" PRIu64, output,
                              theirs.total_episodes, ours->total_episodes);
    if (status == FEWCAST_BAD_INPUT && err)
        fewcast_error_set(err, "%s; give another --output, or --force to replace it", err->message);
    free(theirs.fingerprint);
    fewcast_result_close(old);
    return status;
}

fewcast_status fewcast_merge(const char *const *parts, size_t count, const char *output, bool force,
                             fewcast_warnings *warnings, fewcast_error *err) {
    if (count == 0) return fewcast_fail(err, FEWCAST_BAD_INPUT, "there are no shards to merge");
    fewcast_shard *shards = NULL;
    fewcast_result_file file = {0};
    fewcast_status status = fewcast_shards_read(parts, count, &shards, warnings, err);
    if (status == FEWCAST_OK) status = fewcast_result_create(output, false, &file, err);
    if (status == FEWCAST_OK && !force) status = check_replaceable(output, &shards[0].header, err);
    if (status == FEWCAST_OK) status = join(&file, shards, count, err);
    fewcast_result_file_clear(&file);
    fewcast_shards_free(shards, count);
    return status;
}
