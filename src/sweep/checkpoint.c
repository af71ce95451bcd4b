#include "sweep/checkpoint.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/memory.h"
#include "io/atomic_file.h"
#include "result/identity.h"
#include "result/window.h"
#include "sweep/blocks.h"

/* The most work that a crash of the machine loses. A killed process loses no entry. */
static const double SYNC_SECONDS = 4.0;

fewcast_status fewcast_checkpoint_open(fewcast_checkpoint *checkpoint, const char *output,
                                       uint32_t ranks, fewcast_warnings *warnings,
                                       fewcast_error *err) {
    double now = fewcast_seconds();
    *checkpoint =
        (fewcast_checkpoint){.output = output, .ranks = ranks, .started = now, .synced = now};
    fewcast_status status = fewcast_journal_open(output, &checkpoint->journal, warnings, err);
    if (status != FEWCAST_OK) return status;
    fewcast_atomic_file trial;
    status = fewcast_atomic_begin(output, true, &trial, err);
    fewcast_atomic_clear(&trial);
    return status;
}

fewcast_usage fewcast_checkpoint_usage(const fewcast_checkpoint *checkpoint) {
    double seconds = fewcast_seconds() - checkpoint->started;
    const fewcast_usage *before = &checkpoint->before;
    return (fewcast_usage){.wall_seconds = before->wall_seconds + seconds,
                           .core_seconds = before->core_seconds + seconds * checkpoint->ranks,
                           .runs = before->runs + 1,
                           .ranks = checkpoint->ranks};
}

bool fewcast_checkpoint_next(const fewcast_checkpoint *checkpoint, bool joint, uint64_t *cursor,
                             fewcast_block *block) {
    const fewcast_plan *plan = checkpoint->plan;
    for (;;) {
        fewcast_task_range gap = fewcast_task_set_gap(&checkpoint->saved, *cursor);
        if (gap.first >= plan->task_count) return false;
        *block = fewcast_plan_cut(plan, gap);
        *cursor = gap.first + fewcast_block_tasks(block);
        if (fewcast_block_group(plan, block)->joint == joint) return true;
        *cursor = fewcast_layout_task(&plan->layout, fewcast_layout_group(&plan->layout, block) + 1,
                                      plan->first_episode);
    }
}

static fewcast_status append(fewcast_checkpoint *checkpoint, const fewcast_block *block,
                             const void *body, size_t bytes, fewcast_error *err) {
    fewcast_journal_entry entry = {.block = *block,
                                   .bytes = bytes,
                                   .tasks_done =
                                       checkpoint->tasks_done + fewcast_block_tasks(block),
                                   .tasks = checkpoint->plan->task_count,
                                   .usage = fewcast_checkpoint_usage(checkpoint)};
    return fewcast_journal_append(checkpoint->journal, &entry, body, err);
}

fewcast_status fewcast_checkpoint_save(fewcast_checkpoint *checkpoint, const fewcast_block *block,
                                       const void *record, fewcast_error *err) {
    size_t bytes = fewcast_pack_record(record, fewcast_shape_of_record(checkpoint->plan, block),
                                       checkpoint->packed);
    return fewcast_checkpoint_save_packed(checkpoint, block, checkpoint->packed, bytes, err);
}

fewcast_status fewcast_checkpoint_save_packed(fewcast_checkpoint *checkpoint,
                                              const fewcast_block *block, const void *packed,
                                              size_t bytes, fewcast_error *err) {
    const fewcast_plan *plan = checkpoint->plan;
    fewcast_status status = append(checkpoint, block, packed, bytes, err);
    if (status != FEWCAST_OK) return status;
    if (!fewcast_task_set_add(&checkpoint->saved, &plan->layout, block))
        return fewcast_out_of_memory(err);
    checkpoint->seconds_done += fewcast_block_group(plan, block)->episode_seconds *
                                (double)(checkpoint->saved.tasks - checkpoint->tasks_done) /
                                (double)plan->shots.count;
    checkpoint->tasks_done = checkpoint->saved.tasks;
    if (fewcast_seconds() - checkpoint->synced < SYNC_SECONDS) return FEWCAST_OK;
    checkpoint->synced = fewcast_seconds();
    return fewcast_journal_sync(checkpoint->journal, false, err);
}

/* What a run finds at its output. */
typedef struct earlier_work {
    fewcast_checkpoint *checkpoint;
    const char *identity; /* of this output */
    fewcast_warnings *warnings;
    fewcast_result *result; /* this job's, with no more episodes than the plan */
} earlier_work;

static fewcast_status holds_more(const char *path, uint64_t episodes, const fewcast_plan *plan,
                                 fewcast_error *err) {
    return fewcast_fail(err, FEWCAST_BAD_INPUT,
                        "%s has work for %" PRIu64 " episodes, more than the %" PRIu64 " asked for",
                        path, episodes, plan->total_episodes);
}

static fewcast_status check_result(earlier_work *found, const fewcast_result_header *header,
                                   fewcast_error *err) {
    fewcast_checkpoint *checkpoint = found->checkpoint;
    const fewcast_plan *plan = checkpoint->plan;
    fewcast_text theirs = {0};
    fewcast_identity_of_output(header->identity, header->shard, header->shard_count,
                               header->total_episodes, &theirs);
    fewcast_status status = theirs.failed
                                ? fewcast_out_of_memory(err)
                                : fewcast_identity_compare(checkpoint->output, theirs.data,
                                                           found->identity, found->warnings, err);
    fewcast_text_free(&theirs);
    if (status != FEWCAST_OK) return status;
    if (header->total_episodes > plan->total_episodes)
        return holds_more(checkpoint->output, header->total_episodes, plan, err);
    bool cut = header->shard_count == 1 ? found->result->episodes != header->total_episodes
                                        : found->result->episodes != plan->episodes;
    if (cut || (plan->episodes > 0 && found->result->first_episode != plan->first_episode))
        return fewcast_fail(err, FEWCAST_BAD_INPUT, "%s no longer has the episodes of its job",
                            checkpoint->output);
    checkpoint->finished = header->total_episodes == plan->total_episodes;
    checkpoint->before = header->usage;
    return FEWCAST_OK;
}

static fewcast_status open_result(earlier_work *found, fewcast_error *err) {
    struct stat file;
    /* An empty file, such as mktemp leaves, holds nothing to lose. */
    if (stat(found->checkpoint->output, &file) != 0 || file.st_size == 0) return FEWCAST_OK;
    fewcast_result_header header = {0};
    fewcast_status status = fewcast_result_open(found->checkpoint->output, &found->result, err);
    if (status == FEWCAST_OK) status = fewcast_result_read_header(found->result, &header, err);
    if (status == FEWCAST_OK) status = check_result(found, &header, err);
    free(header.identity);
    return status;
}

/* `*started` tells whether the journal has this job's header. */
static fewcast_status read_journal(earlier_work *found, bool *started, fewcast_error *err) {
    fewcast_checkpoint *checkpoint = found->checkpoint;
    const fewcast_plan *plan = checkpoint->plan;
    const char *path = fewcast_journal_path(checkpoint->journal);
    char *theirs = NULL;
    fewcast_status status = fewcast_journal_identity(checkpoint->journal, &theirs, err);
    if (status != FEWCAST_OK || !theirs) return status;
    status = fewcast_identity_compare(path, theirs, found->identity, found->warnings, err);
    free(theirs);
    if (status != FEWCAST_OK) return status;
    *started = true;
    fewcast_saved_work work = {.usage = checkpoint->before};
    status = fewcast_replay_find(checkpoint->journal, &plan->layout, &work, found->warnings, err);
    checkpoint->saved = work.tasks;
    checkpoint->tasks_done = work.tasks.tasks;
    checkpoint->before = work.usage;
    for (size_t i = 0; i < work.tasks.count; i++)
        checkpoint->seconds_done += fewcast_tasks_seconds(plan, work.tasks.ranges[i]);
    if (status == FEWCAST_OK && work.end_episode > plan->total_episodes)
        return holds_more(path, work.end_episode, plan, err);
    return status;
}

/* Saves the window's tasks that the journal lacks. */
static fewcast_status import_window(const earlier_work *found, fewcast_window *window,
                                    fewcast_word *record, fewcast_error *err) {
    fewcast_checkpoint *checkpoint = found->checkpoint;
    const fewcast_plan *plan = checkpoint->plan;
    uint64_t first = fewcast_layout_task(&plan->layout, window->group, window->first_episode);
    uint64_t end = first + window->episodes * plan->shots.count;
    fewcast_task_range gap = fewcast_task_set_gap(&checkpoint->saved, first);
    if (gap.first >= end) return FEWCAST_OK;
    fewcast_status status = fewcast_window_read(window, found->result, found->warnings, err);
    while (status == FEWCAST_OK && gap.first < end) {
        gap.end = fewcast_min(gap.end, end);
        fewcast_block block = fewcast_plan_cut(plan, gap);
        fewcast_window_give(window, &block, record);
        status = fewcast_checkpoint_save(checkpoint, &block, record, err);
        gap = fewcast_task_set_gap(&checkpoint->saved, gap.first);
    }
    return status;
}

static fewcast_status import_result(const earlier_work *found, fewcast_error *err) {
    const fewcast_plan *plan = found->checkpoint->plan;
    fewcast_word *record = fewcast_alloc(fewcast_plan_most_bytes(plan), 1);
    if (!record) return fewcast_out_of_memory(err);
    fewcast_window window;
    fewcast_status status = fewcast_window_init(&window, &plan->layout, err);
    uint64_t end = plan->first_episode + found->result->episodes;
    for (size_t g = 0; g < fewcast_plan_group_count(plan); g++)
        for (uint64_t e = plan->first_episode; status == FEWCAST_OK && e < end;
             e += window.episodes) {
            fewcast_window_move(&window, g, e, end);
            status = import_window(found, &window, record, err);
        }
    fewcast_window_clear(&window);
    free(record);
    return status;
}

static fewcast_status start_run(fewcast_checkpoint *checkpoint, fewcast_error *err) {
    fewcast_text names = {0};
    fewcast_column_names(&checkpoint->plan->layout, &names);
    fewcast_status status =
        names.failed ? fewcast_out_of_memory(err)
                     : append(checkpoint, &(fewcast_block){0}, names.data, names.length, err);
    fewcast_text_free(&names);
    return status;
}

static fewcast_status take_over(earlier_work *found, bool force, fewcast_error *err) {
    fewcast_checkpoint *checkpoint = found->checkpoint;
    fewcast_status status = force ? FEWCAST_OK : open_result(found, err);
    if (status != FEWCAST_OK) return status;
    bool started = false;
    status = read_journal(found, &started, err);
    if (checkpoint->finished) {
        /* The journal is a leftover of this result, or work on another that is not ours to drop. */
        checkpoint->ours = status == FEWCAST_OK;
        return status == FEWCAST_BAD_INPUT ? FEWCAST_OK : status;
    }
    if (status != FEWCAST_OK && !(force && status == FEWCAST_BAD_INPUT)) return status;
    if (!started) {
        status = fewcast_journal_restart(checkpoint->journal, found->identity, err);
        if (status != FEWCAST_OK) return status;
    }
    checkpoint->ours = true;
    status = start_run(checkpoint, err);
    if (status == FEWCAST_OK && found->result) status = import_result(found, err);
    return status;
}

fewcast_status fewcast_checkpoint_resume(fewcast_checkpoint *checkpoint, const fewcast_plan *plan,
                                         const char *identity, bool force,
                                         fewcast_warnings *warnings, fewcast_error *err) {
    checkpoint->plan = plan;
    checkpoint->packed = fewcast_alloc(fewcast_plan_most_bytes(plan), 1);
    fewcast_text ours = {0};
    fewcast_identity_of_output(identity, plan->job->shard, plan->job->shard_count,
                               plan->total_episodes, &ours);
    earlier_work found = {.checkpoint = checkpoint, .identity = ours.data, .warnings = warnings};
    fewcast_status status = checkpoint->packed && !ours.failed ? take_over(&found, force, err)
                                                               : fewcast_out_of_memory(err);
    if (status == FEWCAST_BAD_INPUT && err)
        fewcast_error_set(err, "%s; give another --output, or --force to replace it", err->message);
    fewcast_result_close(found.result);
    fewcast_text_free(&ours);
    return status;
}

void fewcast_checkpoint_close(fewcast_checkpoint *checkpoint, fewcast_status outcome) {
    bool useless =
        outcome == FEWCAST_OK || (outcome != FEWCAST_STOPPED && checkpoint->tasks_done == 0);
    fewcast_journal_close(checkpoint->journal, checkpoint->ours && useless);
    free(checkpoint->saved.ranges);
    free(checkpoint->packed);
    *checkpoint = (fewcast_checkpoint){0};
}
