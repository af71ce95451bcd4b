#include "sweep/list_episodes.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

#include "io/atomic_file.h"

static fewcast_status check_one_shape(const fewcast_plan *plan, fewcast_error *err) {
    if (plan->ways.count > 1)
        return fewcast_fail(err, FEWCAST_BAD_INPUT,
                            "a catalogue holds one number of ways, not %zu: give --ways N",
                            plan->ways.count);
    if (plan->shots.count > 1)
        return fewcast_fail(err, FEWCAST_BAD_INPUT,
                            "a catalogue holds one number of shots, not %zu: give --shots K, and "
                            "--reserve %u to get the episodes of the sweep over all of them",
                            plan->shots.count, plan->reserve);
    const fewcast_job *job = plan->job;
    for (size_t b = 1; b < job->bank_count; b++)
        if (plan->banks[b].source.pool->labels_hash != plan->banks[0].source.pool->labels_hash)
            return fewcast_fail(
                err, FEWCAST_BAD_INPUT,
                "a catalogue serves one set of labels, and those of %s and %s differ",
                job->banks[0].name, job->banks[b].name);
    return FEWCAST_OK;
}

static void write_rows(FILE *file, const fewcast_pool *pool, uint64_t episode, const uint32_t *rows,
                       size_t count, const char *role) {
    for (size_t i = 0; i < count; i++)
        (void)fprintf(file, "%" PRIu64 ",%u,%s\n", episode, pool->source_rows[rows[i]], role);
}

/* Stops at a failed write, which the caller finds on the stream. */
static fewcast_status write_episodes(FILE *file, const fewcast_plan *plan, fewcast_error *err) {
    const fewcast_sampler *sampler = &plan->banks[0].sampler;
    fewcast_arena arena = {0};
    fewcast_status status = FEWCAST_OK;
    (void)fputs("episode,row,role\n", file);
    uint64_t end = plan->first_episode + plan->episodes;
    for (uint64_t number = plan->first_episode; number < end && !ferror(file); number++) {
        fewcast_episode episode;
        status = fewcast_sampler_draw(sampler, plan->ways.values[0], number, &arena, &episode, err);
        if (status != FEWCAST_OK) break;
        for (size_t c = 0; c < episode.ways; c++)
            write_rows(file, sampler->pool, number, episode.support + episode.support_start[c],
                       episode.shots[c], "support");
        write_rows(file, sampler->pool, number, episode.queries, episode.query_start[episode.ways],
                   "query");
        write_rows(file, sampler->pool, number, episode.unlabelled, episode.unlabelled_count,
                   "unlabelled");
        fewcast_arena_rewind(&arena, (fewcast_arena_mark){0});
    }
    fewcast_arena_free(&arena);
    return status;
}

static fewcast_status write_file(fewcast_atomic_file *target, const fewcast_plan *plan,
                                 fewcast_error *err) {
    FILE *file = fopen(target->temporary, "w");
    if (!file) return fewcast_cannot_write(target->path, errno, err);
    fewcast_status status = write_episodes(file, plan, err);
    bool failed = ferror(file);
    if ((fclose(file) != 0 || failed) && status == FEWCAST_OK)
        status = fewcast_fail(err, FEWCAST_IO_ERROR, "cannot write %s: %s", target->path,
                              strerror(errno));
    return status == FEWCAST_OK ? fewcast_atomic_commit(target, err) : status;
}

static fewcast_status claim_output(const fewcast_config *config, fewcast_atomic_file *target,
                                   fewcast_error *err) {
    fewcast_status status = fewcast_atomic_begin(config->output, false, target, err);
    struct stat found;
    if (status != FEWCAST_OK || config->force || stat(config->output, &found) != 0 ||
        found.st_size == 0)
        return status;
    return fewcast_fail(err, FEWCAST_BAD_INPUT,
                        "%s exists; give another --output, or --force to replace it",
                        config->output);
}

fewcast_status fewcast_list_episodes(fewcast_run *run, FILE *stream, fewcast_error *err) {
    fewcast_config *config = run->config;
    fewcast_atomic_file target = {0};
    bool to_file = config->output && strcmp(config->output, "-") != 0;
    fewcast_status status = to_file ? claim_output(config, &target, err) : FEWCAST_OK;
    /* A plan wants an estimator, though none bears on the episodes. */
    if (status == FEWCAST_OK)
        status = fewcast_estimators_parse("loo", &config->job.estimators, err);
    if (status == FEWCAST_OK) status = fewcast_run_prepare(run, err);
    if (status == FEWCAST_OK) status = check_one_shape(run->plan, err);
    if (status == FEWCAST_OK)
        status =
            to_file ? write_file(&target, run->plan, err) : write_episodes(stream, run->plan, err);
    fewcast_atomic_clear(&target);
    return status;
}
