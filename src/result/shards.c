#include "result/shards.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/memory.h"
#include "result/identity.h"
#include "result/journal.h"

static fewcast_status read_shard(const char *path, fewcast_shard *shard, fewcast_error *err) {
    shard->path = path;
    fewcast_journal_state journal = {0};
    fewcast_status status = FEWCAST_OK;
    if (access(path, F_OK) != 0) status = fewcast_journal_peek(path, &journal, err);
    if (status != FEWCAST_OK) return status;
    if (journal.exists)
        return fewcast_fail(err, FEWCAST_BAD_INPUT,
                            "%s is unfinished: %" PRIu64 " of %" PRIu64 " tasks are done", path,
                            journal.last.tasks_done, journal.last.tasks);
    fewcast_result *result = NULL;
    status = fewcast_result_open(path, &result, err);
    if (status != FEWCAST_OK) return status;
    shard->first_episode = result->first_episode;
    shard->episodes = result->episodes;
    (void)nc_inq_nvars(result->file, &shard->variables);
    status = fewcast_result_read_header(result, &shard->header, err);
    fewcast_result_close(result);
    return status;
}

static fewcast_status check_same_job(const fewcast_shard *shard, const fewcast_shard *model,
                                     fewcast_warnings *warnings, fewcast_error *err) {
    const fewcast_result_header *theirs = &shard->header;
    const fewcast_result_header *ours = &model->header;
    fewcast_status status =
        fewcast_identity_compare(shard->path, theirs->identity, ours->identity, warnings, err);
    if (status == FEWCAST_OK && theirs->shard_count != ours->shard_count)
        status = fewcast_fail(err, FEWCAST_BAD_INPUT,
                              "%s belongs to another job: it is shard %u/%u, not one of %u",
                              shard->path, theirs->shard, theirs->shard_count, ours->shard_count);
    if (status == FEWCAST_OK && theirs->total_episodes != ours->total_episodes)
        status = fewcast_fail(err, FEWCAST_BAD_INPUT,
                              "%s belongs to another job: it has \"episodes = %" PRIu64
                              "\", not \"episodes = %" PRIu64 "\"",
                              shard->path, theirs->total_episodes, ours->total_episodes);
    if (status != FEWCAST_OK && err) fewcast_error_set(err, "%s as %s", err->message, model->path);
    return status;
}

/* One of the majority, where there is one, so that the message names the odd file. */
static const fewcast_shard *choose_model(const fewcast_shard *shards, size_t count) {
    const fewcast_shard *model = shards;
    for (size_t i = 1, lead = 1; i < count; i++) {
        if (check_same_job(&shards[i], model, NULL, NULL) == FEWCAST_OK)
            lead++;
        else if (lead > 0)
            lead--;
        if (lead == 0) model = &shards[i];
    }
    return model;
}

static int by_shard(const void *a, const void *b) {
    const fewcast_shard *first = a;
    const fewcast_shard *second = b;
    return fewcast_compare_u32(&first->header.shard, &second->header.shard);
}

static fewcast_status name_missing(const fewcast_shard *shards, size_t count, fewcast_error *err) {
    uint32_t all = shards[0].header.shard_count;
    fewcast_text names = {0};
    uint32_t next = 0;
    for (size_t i = 0; i <= count; i++) {
        uint32_t present = i < count ? shards[i].header.shard : all;
        if (present > next) fewcast_text_printf(&names, "%s%u", names.length ? ", " : "", next);
        if (present > next + 1)
            fewcast_text_printf(&names, present > next + 2 ? " to %u" : ", %u", present - 1);
        next = present + 1;
    }
    bool one = all - count == 1;
    fewcast_status status = FEWCAST_BAD_INPUT;
    if (names.failed)
        status = fewcast_out_of_memory(err);
    else
        fewcast_error_set(err, "shard%s %s of %u %s missing", one ? "" : "s", names.data, all,
                          one ? "is" : "are");
    fewcast_text_free(&names);
    return status;
}

static fewcast_status check_complete(const fewcast_shard *shards, size_t count,
                                     fewcast_error *err) {
    for (size_t i = 1; i < count; i++)
        if (shards[i].header.shard == shards[i - 1].header.shard)
            return fewcast_fail(err, FEWCAST_BAD_INPUT, "shard %u/%u is repeated: %s and %s",
                                shards[i].header.shard, shards[i].header.shard_count,
                                shards[i - 1].path, shards[i].path);
    if (count < shards[0].header.shard_count) return name_missing(shards, count, err);
    uint64_t next = 0;
    for (size_t i = 0; i < count; i++) {
        bool follows = shards[i].episodes == 0 || shards[i].first_episode == next;
        next += shards[i].episodes;
        if (!follows || (i + 1 == count && next != shards[i].header.total_episodes))
            return fewcast_fail(err, FEWCAST_BAD_INPUT,
                                "%s or the shard before it no longer has the episodes of its job",
                                shards[i].path);
    }
    return FEWCAST_OK;
}

fewcast_status fewcast_shards_read(const char *const *paths, size_t count, fewcast_shard **out,
                                   fewcast_warnings *warnings, fewcast_error *err) {
    fewcast_shard *shards = *out = fewcast_alloc(count, sizeof *shards);
    if (!shards) return fewcast_out_of_memory(err);
    fewcast_status status = FEWCAST_OK;
    for (size_t i = 0; i < count && status == FEWCAST_OK; i++)
        status = read_shard(paths[i], &shards[i], err);
    if (status != FEWCAST_OK) return status;
    const fewcast_shard *model = choose_model(shards, count);
    for (size_t i = 0; i < count && status == FEWCAST_OK; i++)
        status = check_same_job(&shards[i], model, warnings, err);
    if (status != FEWCAST_OK) return status;
    qsort(shards, count, sizeof *shards, by_shard);
    return check_complete(shards, count, err);
}

void fewcast_shards_free(fewcast_shard *shards, size_t count) {
    for (size_t i = 0; shards && i < count; i++)
        free(shards[i].header.identity);
    free(shards);
}
