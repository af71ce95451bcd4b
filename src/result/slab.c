#include "result/slab.h"

#include <stdlib.h>

#include "base/memory.h"
#include "sweep/blocks.h"

/* HDF5 rewrites 64 kB for each row of a slab, however short, so the rows had better be long. */
enum { SLAB_BYTES = 8 << 20, FIXED_FIELDS = 6 };

size_t fewcast_field_count(const fewcast_plan *plan) {
    return FIXED_FIELDS + (plan->job->study ? plan->job->study->measure_count : 0);
}

fewcast_field fewcast_field_at(const fewcast_plan *plan, size_t index) {
    const fewcast_record_columns *columns = &plan->columns;
    if (index >= FIXED_FIELDS) {
        size_t m = index - FIXED_FIELDS;
        const fewcast_measure *measure = &plan->job->study->measures[m];
        return (fewcast_field){.name = measure->name,
                               .long_name = measure->long_name,
                               .type = NC_FLOAT,
                               .column = columns->measures + m};
    }
    size_t predicted = plan->job->estimators.count ? columns->predicted : SIZE_MAX;
    const fewcast_field fields[FIXED_FIELDS] = {
        {"true_accuracy", "accuracy on the queries", "1", NC_FLOAT, columns->true_accuracy, false},
        {"predicted_accuracy", "accuracy predicted from the support", "1", NC_FLOAT, predicted,
         true},
        {"interval_low", "low end of the 90 % interval", "1", NC_FLOAT, columns->interval_low,
         true},
        {"interval_high", "high end of the 90 % interval", "1", NC_FLOAT, columns->interval_high,
         true},
        {"davies_bouldin", "Davies-Bouldin index of the support", "1", NC_FLOAT,
         columns->davies_bouldin, false},
        {"episode_support_size", "support rows of all classes", NULL, NC_INT, columns->support_size,
         false}};
    return fields[index];
}

size_t fewcast_class_slots(const fewcast_plan *plan) {
    size_t slots = 1;
    for (size_t g = 0; g < fewcast_plan_group_count(plan); g++)
        slots = fewcast_max(slots, plan->groups[g].most_ways);
    return slots;
}

static size_t field_width(const fewcast_plan *plan, const fewcast_field *field) {
    if (field->column == SIZE_MAX) return 0;
    return field->by_estimator ? plan->job->estimators.count : 1;
}

static void order_rows(fewcast_slab *slab) {
    const fewcast_plan *plan = slab->plan;
    size_t row = 0;
    for (size_t f = 0; f < fewcast_field_count(plan); f++) {
        fewcast_field field = fewcast_field_at(plan, f);
        for (size_t step = 0; step < plan->shots.count; step++)
            for (size_t i = 0; i < field_width(plan, &field); i++)
                slab->rows[step * plan->columns.count + field.column + i] = row++;
    }
}

fewcast_status fewcast_slab_init(fewcast_slab *slab, const fewcast_plan *plan, fewcast_error *err) {
    *slab = (fewcast_slab){.plan = plan, .slots = fewcast_class_slots(plan)};
    size_t rows = plan->shots.count * plan->columns.count;
    size_t capacity = SLAB_BYTES / sizeof(float) / (rows + slab->slots + 2);
    for (size_t g = 0; g < fewcast_plan_group_count(plan); g++)
        capacity = fewcast_max(capacity, plan->groups[g].episodes_per_block);
    slab->capacity = capacity;
    slab->rows = fewcast_alloc(rows, sizeof *slab->rows);
    slab->values = fewcast_alloc(capacity, rows * sizeof *slab->values);
    slab->ways = fewcast_alloc(capacity, sizeof *slab->ways);
    slab->queries = fewcast_alloc(capacity, sizeof *slab->queries);
    slab->classes = fewcast_alloc(capacity, slab->slots * sizeof *slab->classes);
    slab->record = fewcast_alloc(fewcast_plan_most_bytes(plan), 1);
    if (!slab->rows || !slab->values || !slab->ways || !slab->queries || !slab->classes ||
        !slab->record)
        return fewcast_out_of_memory(err);
    order_rows(slab);
    return FEWCAST_OK;
}

void fewcast_slab_clear(fewcast_slab *slab) {
    free(slab->rows);
    free(slab->values);
    free(slab->ways);
    free(slab->queries);
    free(slab->classes);
    free(slab->record);
    *slab = (fewcast_slab){0};
}

bool fewcast_slab_next(fewcast_slab *slab, uint64_t end) {
    const fewcast_plan *plan = slab->plan;
    for (; slab->group < fewcast_plan_group_count(plan); slab->group++) {
        const fewcast_plan_group *group = &plan->groups[slab->group];
        if (slab->end_block < group->first_block) slab->end_block = group->first_block;
        slab->first_block = slab->end_block;
        slab->episodes = 0;
        for (; slab->end_block < group->first_block + group->block_count; slab->end_block++) {
            fewcast_block block = fewcast_plan_block(plan, slab->end_block);
            if (slab->episodes == 0) slab->first_episode = block.first_episode;
            uint64_t block_end = block.first_episode + block.episodes;
            if (block_end > end || block_end - slab->first_episode > slab->capacity) break;
            slab->episodes = block_end - slab->first_episode;
        }
        if (slab->episodes > 0) return true;
    }
    return false;
}

void fewcast_slab_take_record(fewcast_slab *slab, const fewcast_block *block) {
    const fewcast_plan *plan = slab->plan;
    const size_t *rows = slab->rows + block->first_step * plan->columns.count;
    for (size_t i = 0; i < block->episodes; i++) {
        size_t place = block->first_episode - slab->first_episode + i;
        fewcast_episode_record *episode = fewcast_block_episode(plan, block, slab->record, i);
        slab->ways[place] = (int)episode->ways;
        slab->queries[place] = (int)episode->queries;
        for (size_t c = 0; c < slab->slots; c++)
            slab->classes[place * slab->slots + c] =
                c < episode->ways ? (int)episode->classes[c] : -1;
    }
    /* Row by row, since the record is in the cache and the slab is not. */
    const float *values = fewcast_episode_values(plan, block, slab->record);
    size_t count = block->steps * plan->columns.count;
    size_t stride = (size_t)(values - (const float *)slab->record) + count;
    for (size_t v = 0; v < count; v++) {
        float *row =
            slab->values + rows[v] * slab->episodes + (block->first_episode - slab->first_episode);
        for (size_t i = 0; i < block->episodes; i++)
            row[i] = values[i * stride + v];
    }
}

void fewcast_slab_give_record(fewcast_slab *slab, const fewcast_block *block) {
    const fewcast_plan *plan = slab->plan;
    const size_t *rows = slab->rows + block->first_step * plan->columns.count;
    size_t most_ways = plan->groups[slab->group].most_ways;
    for (size_t i = 0; i < block->episodes; i++) {
        size_t place = block->first_episode - slab->first_episode + i;
        fewcast_episode_record *episode = fewcast_block_episode(plan, block, slab->record, i);
        episode->ways = (uint32_t)fewcast_min((size_t)slab->ways[place], most_ways);
        episode->queries = (uint32_t)slab->queries[place];
        for (size_t c = 0; c < most_ways; c++)
            episode->classes[c] = (uint32_t)slab->classes[place * slab->slots + c];
        float *values = fewcast_episode_values(plan, block, episode);
        for (size_t v = 0; v < block->steps * plan->columns.count; v++)
            values[v] = slab->values[rows[v] * slab->episodes + place];
    }
}

/* Part of a variable: the slab's bank and ways, then whatever dimensions follow them. */
typedef struct window {
    size_t start[5], count[5];
    int dimensions;
} window;

static void add_dimension(window *w, size_t start, size_t count) {
    w->start[w->dimensions] = start;
    w->count[w->dimensions++] = count;
}

static window window_of_group(const fewcast_slab *slab) {
    window w = {0};
    add_dimension(&w, slab->group / slab->plan->ways.count, 1);
    add_dimension(&w, slab->group % slab->plan->ways.count, 1);
    return w;
}

static void add_episodes(window *w, const fewcast_slab *slab) {
    add_dimension(w, slab->first_episode - slab->plan->first_episode, slab->episodes);
}

/* Gives exactly one of `floats` and `integers`. */
static int move(int file, const char *name, const window *w, bool writing, float *floats,
                int *integers) {
    int id = 0;
    int dimensions = 0;
    int code = nc_inq_varid(file, name, &id);
    if (code == NC_NOERR) code = nc_inq_varndims(file, id, &dimensions);
    if (code != NC_NOERR) return code;
    if (dimensions != w->dimensions) return NC_EBADDIM;
    if (floats)
        return writing ? nc_put_vara_float(file, id, w->start, w->count, floats)
                       : nc_get_vara_float(file, id, w->start, w->count, floats);
    return writing ? nc_put_vara_int(file, id, w->start, w->count, integers)
                   : nc_get_vara_int(file, id, w->start, w->count, integers);
}

static int move_slab(fewcast_slab *slab, int file, bool writing) {
    const fewcast_plan *plan = slab->plan;
    window w = window_of_group(slab);
    add_episodes(&w, slab);
    int code = move(file, "episode_ways", &w, writing, NULL, slab->ways);
    if (code == NC_NOERR) code = move(file, "episode_queries", &w, writing, NULL, slab->queries);
    add_dimension(&w, 0, slab->slots);
    if (code == NC_NOERR) code = move(file, "episode_classes", &w, writing, NULL, slab->classes);
    for (size_t f = 0; f < fewcast_field_count(plan) && code == NC_NOERR; f++) {
        fewcast_field field = fewcast_field_at(plan, f);
        if (field.column == SIZE_MAX) continue;
        w = window_of_group(slab);
        add_dimension(&w, 0, plan->shots.count);
        if (field.by_estimator) add_dimension(&w, 0, field_width(plan, &field));
        add_episodes(&w, slab);
        float *values = slab->values + slab->rows[field.column] * slab->episodes;
        code = move(file, field.name, &w, writing, values, NULL);
    }
    return code;
}

int fewcast_slab_write(fewcast_slab *slab, int file) {
    return move_slab(slab, file, true);
}

int fewcast_slab_read(fewcast_slab *slab, int file) {
    return move_slab(slab, file, false);
}
