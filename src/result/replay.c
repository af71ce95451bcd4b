#include "result/replay.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "result/window.h"

/* The entries to read for one window: 8 bytes for each. */
typedef struct window_index {
    fewcast_text offsets; /* each run's start, then its entries that touch the window */
    uint64_t last_run;
} window_index;

typedef struct replay {
    fewcast_journal *journal;
    const fewcast_result_layout *layout;
    fewcast_saved_work *work;
    fewcast_warnings *warnings;
    fewcast_column_map map;
    uint64_t run; /* the offset of the entry that `map` is from */

    /* For writing. */
    window_index *windows; /* groups x windows_a_group */
    size_t capacity, windows_a_group;
    fewcast_journal_body body;
    fewcast_journal_entry entry; /* the last one unpacked, which the next window often shares */
    uint64_t unpacked;           /* its offset */
    fewcast_word *record;
} replay;

static fewcast_status start_run(replay *r, uint64_t offset, const char *names, fewcast_error *err) {
    r->run = offset;
    return fewcast_column_map_set(&r->map, r->layout, names) ? FEWCAST_OK
                                                             : fewcast_out_of_memory(err);
}

static bool lies_inside(const fewcast_result_layout *layout, const fewcast_block *block) {
    uint64_t episodes = fewcast_layout_length(layout, FEWCAST_DIM_EPISODE);
    return block->bank < fewcast_layout_length(layout, FEWCAST_DIM_BANK) &&
           block->ways_index < fewcast_layout_length(layout, FEWCAST_DIM_WAYS) &&
           block->steps > 0 &&
           (size_t)block->first_step + block->steps <=
               fewcast_layout_length(layout, FEWCAST_DIM_SHOTS) &&
           block->first_episode >= layout->first_episode && block->episodes <= episodes &&
           block->first_episode - layout->first_episode <= episodes - block->episodes;
}

static bool index_entry(const replay *r, const fewcast_block *block, uint64_t offset) {
    window_index *own = r->windows + fewcast_layout_group(r->layout, block) * r->windows_a_group;
    uint64_t first = block->first_episode - r->layout->first_episode;
    for (size_t w = first / r->capacity; w <= (first + block->episodes - 1) / r->capacity; w++) {
        if (own[w].last_run != r->run) fewcast_text_append(&own[w].offsets, &r->run, sizeof r->run);
        own[w].last_run = r->run;
        fewcast_text_append(&own[w].offsets, &offset, sizeof offset);
        if (own[w].offsets.failed) return false;
    }
    return true;
}

static fewcast_status note_entry(const fewcast_journal_entry *entry, uint64_t offset,
                                 const char *body, void *context, fewcast_error *err) {
    replay *r = context;
    const fewcast_block *block = &entry->block;
    r->work->usage = entry->usage;
    if (block->episodes == 0) return start_run(r, offset, body, err);
    r->work->end_episode =
        fewcast_max(r->work->end_episode, block->first_episode + block->episodes);
    if (!lies_inside(r->layout, block)) return FEWCAST_OK;
    if (r->map.lacks)
        fewcast_warn(r->warnings, FEWCAST_LACKS_VARIABLE, fewcast_journal_path(r->journal),
                     r->map.lacks);
    bool noted = fewcast_task_set_add(&r->work->tasks, r->layout, block) &&
                 (!r->windows || index_entry(r, block, offset));
    return noted ? FEWCAST_OK : fewcast_out_of_memory(err);
}

fewcast_status fewcast_replay_find(fewcast_journal *journal, const fewcast_result_layout *layout,
                                   fewcast_saved_work *work, fewcast_warnings *warnings,
                                   fewcast_error *err) {
    replay r = {.journal = journal, .layout = layout, .work = work, .warnings = warnings};
    fewcast_status status = fewcast_journal_scan(journal, note_entry, &r, warnings, err);
    free(r.map.targets);
    return status;
}

static fewcast_status take_entry(replay *r, uint64_t offset, fewcast_window *window,
                                 fewcast_error *err) {
    if (offset == r->run) return FEWCAST_OK;
    if (offset != r->unpacked) {
        fewcast_journal_entry entry;
        fewcast_status status = fewcast_journal_read(r->journal, offset, &entry, &r->body, err);
        if (status != FEWCAST_OK) return status;
        if (entry.block.episodes == 0) return start_run(r, offset, r->body.data, err);
        fewcast_record_shape shape = fewcast_layout_record(r->layout, r->map.counts, &entry.block);
        fewcast_word *record = fewcast_realloc(r->record, shape.bytes, 1);
        if (!record) return fewcast_out_of_memory(err);
        r->record = record;
        if (!fewcast_unpack_record(r->body.data, entry.bytes, shape, record))
            return fewcast_fail(
                err, FEWCAST_BAD_INPUT,
                "%s has a record that does not fit its job; remove it to start again",
                fewcast_journal_path(r->journal));
        r->entry = entry;
        r->unpacked = offset;
    }
    fewcast_window_take(window, &r->entry.block, &r->map, r->record);
    return FEWCAST_OK;
}

static fewcast_status write_window(replay *r, size_t index, fewcast_window *window,
                                   fewcast_netcdf *file, fewcast_error *err) {
    uint64_t first = r->layout->first_episode;
    fewcast_window_move(window, index / r->windows_a_group,
                        first + index % r->windows_a_group * r->capacity,
                        first + fewcast_layout_length(r->layout, FEWCAST_DIM_EPISODE));
    fewcast_window_make_missing(window);
    const fewcast_text *offsets = &r->windows[index].offsets;
    for (size_t at = 0; at < offsets->length; at += sizeof(uint64_t)) {
        uint64_t offset = 0;
        memcpy(&offset, offsets->data + at, sizeof offset);
        fewcast_status status = take_entry(r, offset, window, err);
        if (status != FEWCAST_OK) return status;
    }
    return fewcast_window_write(window, file, err);
}

fewcast_status fewcast_replay_write(fewcast_journal *journal, const fewcast_result_layout *layout,
                                    fewcast_netcdf *file, fewcast_error *err) {
    fewcast_saved_work work = {0};
    replay r = {.journal = journal,
                .layout = layout,
                .work = &work,
                .capacity = fewcast_window_capacity(layout)};
    size_t groups = fewcast_layout_groups(layout);
    r.windows_a_group =
        (fewcast_layout_length(layout, FEWCAST_DIM_EPISODE) + r.capacity - 1) / r.capacity;
    size_t windows = groups * r.windows_a_group;
    r.windows = fewcast_alloc(windows, sizeof *r.windows);
    if (!r.windows) return fewcast_out_of_memory(err);
    fewcast_window window;
    fewcast_status status = fewcast_window_init(&window, layout, err);
    if (status == FEWCAST_OK) status = fewcast_journal_scan(journal, note_entry, &r, NULL, err);
    if (status == FEWCAST_OK &&
        work.tasks.tasks != fewcast_layout_task(layout, groups, layout->first_episode))
        status = fewcast_journal_damaged(journal, err);
    for (size_t w = 0; w < windows; w++) {
        if (status == FEWCAST_OK) status = write_window(&r, w, &window, file, err);
        fewcast_text_free(&r.windows[w].offsets);
    }
    fewcast_window_clear(&window);
    free(r.windows);
    free(r.map.targets);
    free(r.body.data);
    free(r.record);
    free(work.tasks.ranges);
    return status;
}
