#include "result/checkpoint.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/memory.h"
#include "io/atomic_file.h"
#include "result/fingerprint.h"
#include "result/packing.h"
#include "result/result_header.h"
#include "result/slab.h"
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

static void note_saved(fewcast_checkpoint *checkpoint, uint64_t index, const fewcast_block *block,
                       uint64_t offset) {
    if (!fewcast_checkpoint_has(checkpoint, index)) {
        checkpoint->blocks_done++;
        checkpoint->tasks_done += fewcast_block_tasks(block);
        checkpoint->seconds_done += fewcast_block_seconds(checkpoint->plan, block);
    }
    checkpoint->offsets[index] = offset;
}

static fewcast_status append(fewcast_checkpoint *checkpoint, const fewcast_block *block,
                             const void *record, size_t bytes, uint64_t *offset,
                             fewcast_error *err) {
    fewcast_journal_entry entry = {.block = *block,
                                   .bytes = bytes,
                                   .tasks_done =
                                       checkpoint->tasks_done + fewcast_block_tasks(block),
                                   .tasks = checkpoint->plan->task_count,
                                   .usage = fewcast_checkpoint_usage(checkpoint)};
    return fewcast_journal_append(checkpoint->journal, &entry, record, offset, err);
}

fewcast_status fewcast_checkpoint_save(fewcast_checkpoint *checkpoint, uint64_t block,
                                       const void *record, fewcast_error *err) {
    fewcast_block saved = fewcast_plan_block(checkpoint->plan, block);
    size_t bytes = fewcast_pack_record(record, fewcast_shape_of_record(checkpoint->plan, &saved),
                                       checkpoint->packed);
    return fewcast_checkpoint_save_packed(checkpoint, block, checkpoint->packed, bytes, err);
}

fewcast_status fewcast_checkpoint_save_packed(fewcast_checkpoint *checkpoint, uint64_t block,
                                              const void *packed, size_t bytes,
                                              fewcast_error *err) {
    fewcast_block saved = fewcast_plan_block(checkpoint->plan, block);
    uint64_t offset = 0;
    fewcast_status status = append(checkpoint, &saved, packed, bytes, &offset, err);
    if (status != FEWCAST_OK) return status;
    note_saved(checkpoint, block, &saved, offset);
    if (fewcast_seconds() - checkpoint->synced < SYNC_SECONDS) return FEWCAST_OK;
    checkpoint->synced = fewcast_seconds();
    return fewcast_journal_sync(checkpoint->journal, false, err);
}

fewcast_status fewcast_checkpoint_load(const fewcast_checkpoint *checkpoint, uint64_t block,
                                       void *record, fewcast_error *err) {
    fewcast_block saved = fewcast_plan_block(checkpoint->plan, block);
    fewcast_record_shape shape = fewcast_shape_of_record(checkpoint->plan, &saved);
    size_t packed_bytes = shape.bytes;
    fewcast_status status = fewcast_journal_read(checkpoint->journal, checkpoint->offsets[block],
                                                 checkpoint->packed, &packed_bytes, err);
    if (status != FEWCAST_OK ||
        fewcast_unpack_record(checkpoint->packed, packed_bytes, shape, record))
        return status;
    return fewcast_fail(err, FEWCAST_BAD_INPUT,
                        "%s has a record that does not fit its job; remove it to start again",
                        fewcast_journal_path(checkpoint->journal));
}

/* What a run finds at its output. */
typedef struct inheritance {
    fewcast_checkpoint *checkpoint;
    const char *fingerprint; /* of this output */
    fewcast_warnings *warnings;
    fewcast_result *result; /* this job's, with no more episodes than the plan */
    uint64_t journal_end;   /* past the last episode in the journal */
} inheritance;

static fewcast_status holds_more(const char *path, uint64_t episodes, const fewcast_plan *plan,
                                 fewcast_error *err) {
    return fewcast_fail(err, FEWCAST_BAD_INPUT,
                        "%s has work for %" PRIu64 " episodes, more than the %" PRIu64 " asked for",
                        path, episodes, plan->total_episodes);
}

static fewcast_status judge_result(inheritance *found, const fewcast_result_header *header,
                                   fewcast_error *err) {
    fewcast_checkpoint *checkpoint = found->checkpoint;
    const fewcast_plan *plan = checkpoint->plan;
    fewcast_text theirs = {0};
    fewcast_fingerprint_of_output(header->fingerprint, header->shard, header->shard_count,
                                  header->total_episodes, &theirs);
    fewcast_status status =
        theirs.failed ? fewcast_out_of_memory(err)
                      : fewcast_fingerprint_compare(checkpoint->output, theirs.data,
                                                    found->fingerprint, found->warnings, err);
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

static fewcast_status open_result(inheritance *found, fewcast_error *err) {
    struct stat file;
    /* An empty file, such as mktemp leaves, holds nothing to lose. */
    if (stat(found->checkpoint->output, &file) != 0 || file.st_size == 0) return FEWCAST_OK;
    fewcast_result_header header = {0};
    fewcast_status status = fewcast_result_open(found->checkpoint->output, &found->result, err);
    if (status == FEWCAST_OK) status = fewcast_result_read_header(found->result, &header, err);
    if (status == FEWCAST_OK) status = judge_result(found, &header, err);
    free(header.fingerprint);
    return status;
}

static void adopt_entry(const fewcast_journal_entry *entry, uint64_t offset, void *context) {
    inheritance *found = context;
    fewcast_checkpoint *checkpoint = found->checkpoint;
    const fewcast_block *block = &entry->block;
    checkpoint->before = entry->usage;
    if (block->first_episode + block->episodes > found->journal_end)
        found->journal_end = block->first_episode + block->episodes;
    /* The short last block of a job with fewer episodes is in this plan no more. */
    uint64_t index = fewcast_plan_find_block(checkpoint->plan, block);
    if (index < checkpoint->plan->block_count &&
        entry->bytes <= fewcast_block_bytes(checkpoint->plan, block))
        note_saved(checkpoint, index, block, offset);
}

/* `*started` tells whether the journal has this job's header. */
static fewcast_status read_journal(inheritance *found, bool *started, fewcast_error *err) {
    fewcast_checkpoint *checkpoint = found->checkpoint;
    const fewcast_plan *plan = checkpoint->plan;
    const char *path = fewcast_journal_path(checkpoint->journal);
    char *theirs = NULL;
    fewcast_status status = fewcast_journal_fingerprint(checkpoint->journal, &theirs, err);
    if (status != FEWCAST_OK || !theirs) return status;
    status = fewcast_fingerprint_compare(path, theirs, found->fingerprint, found->warnings, err);
    free(theirs);
    if (status != FEWCAST_OK) return status;
    *started = true;
    status = fewcast_journal_scan(checkpoint->journal, adopt_entry, found, found->warnings, err);
    if (status == FEWCAST_OK && found->journal_end > plan->total_episodes)
        return holds_more(path, found->journal_end, plan, err);
    return status;
}

static fewcast_status import_slab(fewcast_checkpoint *checkpoint, const fewcast_result *result,
                                  fewcast_slab *slab, fewcast_error *err) {
    bool read = false;
    fewcast_status status = FEWCAST_OK;
    for (uint64_t b = slab->first_block; b < slab->end_block && status == FEWCAST_OK; b++) {
        if (fewcast_checkpoint_has(checkpoint, b)) continue;
        int code = read ? NC_NOERR : fewcast_slab_read(slab, result->file);
        if (code != NC_NOERR)
            return fewcast_fail(err, FEWCAST_BAD_INPUT, "cannot extend %s: %s", result->path,
                                nc_strerror(code));
        read = true;
        fewcast_block block = fewcast_plan_block(checkpoint->plan, b);
        fewcast_slab_give_record(slab, &block);
        status = fewcast_checkpoint_save(checkpoint, b, slab->record, err);
    }
    return status;
}

static fewcast_status import_result(fewcast_checkpoint *checkpoint, const fewcast_result *result,
                                    fewcast_error *err) {
    fewcast_slab slab;
    fewcast_status status = fewcast_slab_init(&slab, checkpoint->plan, err);
    while (status == FEWCAST_OK && fewcast_slab_next(&slab, result->episodes))
        status = import_slab(checkpoint, result, &slab, err);
    fewcast_slab_clear(&slab);
    return status;
}

static fewcast_status inherit(inheritance *found, bool force, fewcast_error *err) {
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
        status = fewcast_journal_restart(checkpoint->journal, found->fingerprint, err);
        if (status != FEWCAST_OK) return status;
    }
    checkpoint->ours = true;
    uint64_t offset = 0;
    status = append(checkpoint, &(fewcast_block){0}, "", 0, &offset, err);
    if (status == FEWCAST_OK && found->result)
        status = import_result(checkpoint, found->result, err);
    return status;
}

fewcast_status fewcast_checkpoint_resume(fewcast_checkpoint *checkpoint, const fewcast_plan *plan,
                                         const char *fingerprint, bool force,
                                         fewcast_warnings *warnings, fewcast_error *err) {
    checkpoint->plan = plan;
    checkpoint->offsets = fewcast_alloc(plan->block_count, sizeof *checkpoint->offsets);
    checkpoint->packed = fewcast_alloc(fewcast_plan_most_bytes(plan), 1);
    fewcast_text ours = {0};
    fewcast_fingerprint_of_output(fingerprint, plan->job->shard, plan->job->shard_count,
                                  plan->total_episodes, &ours);
    inheritance found = {.checkpoint = checkpoint, .fingerprint = ours.data, .warnings = warnings};
    fewcast_status status = checkpoint->offsets && checkpoint->packed && !ours.failed
                                ? inherit(&found, force, err)
                                : fewcast_out_of_memory(err);
    if (status == FEWCAST_BAD_INPUT && err)
        fewcast_error_set(err, "%s; give another --output, or --force to replace it", err->message);
    fewcast_result_close(found.result);
    fewcast_text_free(&ours);
    return status;
}

void fewcast_checkpoint_close(fewcast_checkpoint *checkpoint, fewcast_status outcome) {
    bool useless =
        outcome == FEWCAST_OK || (outcome != FEWCAST_STOPPED && checkpoint->blocks_done == 0);
    fewcast_journal_close(checkpoint->journal, checkpoint->ours && useless);
    free(checkpoint->offsets);
    free(checkpoint->packed);
    *checkpoint = (fewcast_checkpoint){0};
}
