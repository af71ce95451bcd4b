#include "result/layout.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

bool fewcast_field_has_columns_along(const fewcast_field *field, fewcast_dimension dimension) {
    if (dimension == FEWCAST_DIM_CLASS_SLOT) return field->section != FEWCAST_OF_CLASS;
    return dimension != FEWCAST_DIM_BANK && dimension != FEWCAST_DIM_WAYS &&
           dimension != FEWCAST_DIM_SHOTS && dimension != FEWCAST_DIM_EPISODE;
}

bool fewcast_field_init(fewcast_field *field, const fewcast_result_layout *layout,
                        const fewcast_variable *variable) {
    *field = (fewcast_field){.variable = variable, .section = FEWCAST_OF_EPISODE};
    for (const char *name = variable->dimensions; *name; name += *name == ' ') {
        size_t length = strcspn(name, " ");
        fewcast_dimension d = fewcast_dimension_find(name, length);
        name += length;
        assert(d < FEWCAST_DIMENSIONS && field->rank < FEWCAST_MOST_RANK);
        if (layout->axes[d].length > 0 || d == FEWCAST_DIM_EPISODE)
            field->dimensions[field->rank++] = d;
        else if (!fewcast_dimension_table[d].optional)
            return false;
        if (d == FEWCAST_DIM_SHOTS) field->section = FEWCAST_OF_TASK;
        if (d == FEWCAST_DIM_CLASS_SLOT && field->section != FEWCAST_OF_TASK)
            field->section = FEWCAST_OF_CLASS;
    }
    for (size_t i = 0; i < field->rank && variable->exists && variable->type == NC_FLOAT; i++)
        field->sparse |= fewcast_field_has_columns_along(field, field->dimensions[i]);
    return true;
}

/* Steps `cell` to the field's next column. False after the last. */
static bool next_column(const fewcast_result_layout *layout, const fewcast_field *field,
                        fewcast_result_index *cell) {
    for (size_t i = field->rank; i-- > 0;) {
        fewcast_dimension d = field->dimensions[i];
        if (!fewcast_field_has_columns_along(field, d)) continue;
        if (++cell->at[d] < layout->axes[d].length) return true;
        cell->at[d] = 0;
    }
    return false;
}

bool fewcast_layout_add(fewcast_result_layout *layout, const fewcast_variable *variable,
                        const fewcast_job *job) {
    assert(variable->type == NC_FLOAT || variable->type == NC_INT);
    fewcast_variable *copy = fewcast_arena_take(&layout->arena, 1, sizeof *copy);
    if (!copy) return false;
    *copy = *variable;
    fewcast_field field;
    if (!fewcast_field_init(&field, layout, copy)) return true;
    size_t most = 1;
    for (fewcast_result_index cell = {0}; next_column(layout, &field, &cell);)
        most++;
    size_t *count = &layout->column_counts[field.section];
    fewcast_record_column *columns =
        fewcast_realloc(layout->columns[field.section], *count + most, sizeof *columns);
    if (!columns) return false;
    layout->columns[field.section] = columns;
    fewcast_field *fields = fewcast_realloc(layout->fields, layout->field_count + 1, sizeof field);
    if (!fields) return false;
    layout->fields = fields;

    field.first_column = *count;
    fewcast_result_index cell = {0};
    do {
        if (!job || !copy->exists || copy->exists(job, &cell))
            columns[(*count)++] = (fewcast_record_column){copy, cell};
    } while (next_column(layout, &field, &cell));
    field.column_count = *count - field.first_column;
    if (field.column_count > 0) fields[layout->field_count++] = field;
    return true;
}

const fewcast_field *fewcast_layout_find(const fewcast_result_layout *layout, const char *name) {
    for (size_t f = 0; f < layout->field_count; f++)
        if (strcmp(layout->fields[f].variable->name, name) == 0) return &layout->fields[f];
    return NULL;
}

void fewcast_layout_clear(fewcast_result_layout *layout) {
    fewcast_arena_free(&layout->arena);
    free(layout->fields);
    for (size_t s = 0; s < FEWCAST_SECTIONS; s++)
        free(layout->columns[s]);
    *layout = (fewcast_result_layout){0};
}

size_t fewcast_layout_episode_values(const fewcast_result_layout *layout) {
    size_t values = 0;
    for (size_t f = 0; f < layout->field_count; f++) {
        const fewcast_field *field = &layout->fields[f];
        size_t own = field->sparse ? field->column_count : 1;
        for (size_t i = 0; i < field->rank; i++) {
            fewcast_dimension d = field->dimensions[i];
            if (d != FEWCAST_DIM_BANK && d != FEWCAST_DIM_WAYS && d != FEWCAST_DIM_EPISODE &&
                !(field->sparse && fewcast_field_has_columns_along(field, d)))
                own *= layout->axes[d].length;
        }
        values += own;
    }
    return values;
}

fewcast_record_shape fewcast_layout_record(const fewcast_result_layout *layout,
                                           const size_t *column_counts,
                                           const fewcast_block *block) {
    size_t slots = layout->class_slots[fewcast_layout_group(layout, block)];
    size_t words = column_counts[FEWCAST_OF_EPISODE] + slots * column_counts[FEWCAST_OF_CLASS] +
                   block->steps * column_counts[FEWCAST_OF_TASK];
    return (fewcast_record_shape){block->episodes * words * sizeof(fewcast_word), block->episodes,
                                  column_counts[FEWCAST_OF_TASK]};
}
