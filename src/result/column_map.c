#include "result/column_map.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

static const char *const SECTION_NAMES[FEWCAST_SECTIONS] = {"episode ", "class ", "task "};

static void append_name(const fewcast_result_layout *layout, const fewcast_record_column *column,
                        fewcast_text *out) {
    const fewcast_field *field = fewcast_layout_find(layout, column->variable->name);
    fewcast_text_printf(out, "%s%s", SECTION_NAMES[field->section], column->variable->name);
    for (size_t i = 0; i < field->rank; i++) {
        fewcast_dimension d = field->dimensions[i];
        if (!fewcast_field_has_columns_along(field, d)) continue;
        if (layout->axes[d].names)
            fewcast_text_printf(out, " %s", layout->axes[d].names[column->cell.at[d]]);
        else
            fewcast_text_printf(out, " %zu", column->cell.at[d]);
    }
    fewcast_text_printf(out, "\n");
}

void fewcast_column_names(const fewcast_result_layout *layout, fewcast_text *out) {
    for (size_t s = 0; s < FEWCAST_SECTIONS; s++)
        for (size_t c = 0; c < layout->column_counts[s]; c++)
            append_name(layout, &layout->columns[s][c], out);
}

/* The support size, which 1.0.0 stored as a float, is the fifth line below. */
enum { SUPPORT_SIZE_OF_1_0_0 = 4 };

/* The columns that 1.0.0 recorded for this job. They must not follow today's tables. */
static void names_of_1_0_0(const fewcast_result_layout *layout, fewcast_text *out) {
    static const char *const by_estimator[] = {"predicted_accuracy", "interval_low",
                                               "interval_high"};
    const fewcast_result_axis *estimators = &layout->axes[FEWCAST_DIM_ESTIMATOR];
    fewcast_text_printf(out, "episode episode_ways\nepisode episode_queries\n"
                             "class episode_classes\n"
                             "task true_accuracy\ntask episode_support_size\n");
    size_t variables = 1;
    for (size_t e = 0; e < estimators->length; e++) {
        const char *name = estimators->names[e];
        if (strcmp(name, "db") == 0) fewcast_text_printf(out, "task davies_bouldin\n");
        if (strcmp(name, "fewcast") == 0 || strcmp(name, "fewcast+cal") == 0) variables = 3;
    }
    for (size_t v = 0; v < variables; v++)
        for (size_t e = 0; e < estimators->length; e++)
            fewcast_text_printf(out, "task %s %s\n", by_estimator[v], estimators->names[e]);
    for (size_t f = 0; f < layout->field_count; f++)
        if (layout->fields[f].variable->record == fewcast_record_measure)
            fewcast_text_printf(out, "task %s\n", layout->fields[f].variable->name);
}

static const char *next_line(const char *line) {
    line += strcspn(line, "\n");
    return line + (*line != '\0');
}

static bool match(fewcast_column_map *map, const fewcast_result_layout *layout, const char *stored,
                  const char *ours) {
    size_t lines = 0;
    for (const char *line = stored; *line; line = next_line(line), lines++)
        for (size_t s = 0; s < FEWCAST_SECTIONS; s++)
            map->counts[s] += strncmp(line, SECTION_NAMES[s], strlen(SECTION_NAMES[s])) == 0;
    map->targets = fewcast_alloc(lines, sizeof *map->targets);
    if (!map->targets) return false;
    for (size_t i = 0; i < lines; i++)
        map->targets[i] = SIZE_MAX;
    for (size_t s = 0; s < FEWCAST_SECTIONS; s++)
        for (size_t c = 0; c < layout->column_counts[s]; c++, ours = next_line(ours)) {
            size_t length = (size_t)(next_line(ours) - ours);
            size_t i = 0;
            for (const char *line = stored; i < lines && strncmp(line, ours, length) != 0; i++)
                line = next_line(line);
            if (i < lines)
                map->targets[i] = c;
            else
                map->lacks = layout->columns[s][c].variable->name;
        }
    return true;
}

bool fewcast_column_map_set(fewcast_column_map *map, const fewcast_result_layout *layout,
                            const char *names) {
    free(map->targets);
    *map = (fewcast_column_map){.as_float = *names ? SIZE_MAX : SUPPORT_SIZE_OF_1_0_0};
    fewcast_text ours = {0};
    fewcast_text older = {0};
    fewcast_column_names(layout, &ours);
    if (!*names) names_of_1_0_0(layout, &older);
    bool done =
        !ours.failed && !older.failed && match(map, layout, *names ? names : older.data, ours.data);
    fewcast_text_free(&ours);
    fewcast_text_free(&older);
    return done;
}
