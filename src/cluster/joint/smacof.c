/* Each step visits the pairs below the diagonal a tile at a time: one product gives a tile's
 * distances and two more apply its weights, so the weights are never stored. */
#include "cluster/joint/smacof.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "estimate/mds.h"
#include "kernels/linalg.h"

enum { TILE_ROWS = 512 };

typedef struct step {
    const fewcast_matrix *targets;
    size_t width;
    const double *points;
    double coincident;
    double *norms;
    /* Summed over the ranks as one array: weights x points, each point's weights, the stress. */
    double *pulls, *totals, *stress;
    double *row_points, *row_pulls;       /* of the rows held */
    double *column_points, *column_pulls; /* of a panel */
    double *tile;
} step;

/* Turns the products of point `column` with the rows listed into weights, target over distance. */
static void weigh(const step *s, size_t column, fewcast_held rows, const double *targets,
                  double *values) {
    double own = s->norms[column];
    double total = 0;
    double stress = 0;
    size_t i = 0;
    for (; i < rows.count && rows.indices[i] <= column; i++)
        values[i] = 0;
    for (; i < rows.count; i++) {
        double squared = own + s->norms[rows.indices[i]] - 2 * values[i];
        double distance = squared > s->coincident ? sqrt(squared) : 0;
        values[i] = distance > 0 ? targets[i] / distance : 0;
        stress += (targets[i] - distance) * (targets[i] - distance);
        total += values[i];
        s->totals[rows.indices[i]] += values[i];
    }
    s->totals[column] += total;
    *s->stress += stress;
}

static void visit_tile(const step *s, size_t first_column, size_t first_row) {
    const fewcast_matrix *targets = s->targets;
    size_t width = s->width;
    fewcast_held panel = fewcast_matrix_panel(targets, first_column);
    fewcast_held rows = {fewcast_min(targets->rows.count - first_row, TILE_ROWS),
                         targets->rows.indices + first_row};
    const double *row_points = s->row_points + first_row * width;
    fewcast_dgemm(FEWCAST_A_BT, panel.count, rows.count, width, s->column_points, width, row_points,
                  width, s->tile, rows.count);
    for (size_t j = 0; j < panel.count; j++)
        weigh(s, panel.indices[j], rows,
              targets->values + (first_column + j) * targets->rows.count + first_row,
              s->tile + j * rows.count);
    fewcast_dgemm_add(FEWCAST_A_B, panel.count, width, rows.count, s->tile, rows.count, row_points,
                      width, s->column_pulls, width);
    fewcast_dgemm_add(FEWCAST_AT_B, rows.count, width, panel.count, s->tile, rows.count,
                      s->column_points, width, s->row_pulls + first_row * width, width);
}

static size_t summed_count(const step *s) {
    return s->targets->order * (s->width + 1) + 1;
}

static void visit_pairs(const step *s) {
    const fewcast_matrix *targets = s->targets;
    size_t width = s->width;
    fewcast_rows_norms(s->points, targets->order, width, s->norms);
    fewcast_rows_pick(s->points, width, targets->rows, s->row_points);
    memset(s->pulls, 0, summed_count(s) * sizeof *s->pulls);
    memset(s->row_pulls, 0, targets->rows.count * width * sizeof *s->row_pulls);
    size_t below = 0;
    for (size_t first = 0; first < targets->columns.count; first += FEWCAST_PANEL) {
        fewcast_held panel = fewcast_matrix_panel(targets, first);
        fewcast_rows_pick(s->points, width, panel, s->column_points);
        memset(s->column_pulls, 0, panel.count * width * sizeof *s->column_pulls);
        while (below < targets->rows.count && targets->rows.indices[below] <= panel.indices[0])
            below++;
        for (size_t row = below; row < targets->rows.count; row += TILE_ROWS)
            visit_tile(s, first, row);
        fewcast_rows_add(s->column_pulls, width, panel, s->pulls);
    }
    fewcast_rows_add(s->row_pulls, width, targets->rows, s->pulls);
    fewcast_grid_sum(targets->grid, s->pulls, summed_count(s));
}

/* The Guttman transform. */
static void move(const step *s, double *points) {
    double share = 1 / (double)s->targets->order;
    for (size_t i = 0; i < s->targets->order; i++)
        for (size_t at = i * s->width; at < (i + 1) * s->width; at++)
            points[at] = share * (s->totals[i] * points[at] - s->pulls[at]);
}

static bool allocate(step *s, fewcast_arena *arena) {
    size_t order = s->targets->order;
    size_t held = s->targets->rows.count * s->width;
    s->norms = fewcast_arena_take(arena, order, sizeof(double));
    s->row_points = fewcast_arena_take(arena, held, sizeof(double));
    s->row_pulls = fewcast_arena_take(arena, held, sizeof(double));
    s->column_points = fewcast_arena_take(arena, FEWCAST_PANEL * s->width, sizeof(double));
    s->column_pulls = fewcast_arena_take(arena, FEWCAST_PANEL * s->width, sizeof(double));
    s->tile = fewcast_arena_take(arena, (size_t)FEWCAST_PANEL * TILE_ROWS, sizeof(double));
    s->pulls = fewcast_arena_take(arena, summed_count(s), sizeof(double));
    if (!s->pulls) return false;
    s->totals = s->pulls + order * s->width;
    s->stress = s->totals + order;
    return s->norms && s->row_points && s->row_pulls && s->column_points && s->column_pulls &&
           s->tile;
}

fewcast_status fewcast_joint_smacof(const fewcast_matrix *targets, double *points, size_t width,
                                    double coincident, fewcast_arena *arena, fewcast_error *err) {
    step s = {.targets = targets, .width = width, .points = points, .coincident = coincident};
    double enough = FEWCAST_SMACOF_TOLERANCE * fewcast_matrix_squares(targets) / 2;
    double before = INFINITY;
    fewcast_arena_mark mark = fewcast_arena_here(arena);
    fewcast_status status = fewcast_grid_allocated(targets->grid, allocate(&s, arena), err);
    for (size_t taken = 0; status == FEWCAST_OK && taken < FEWCAST_SMACOF_STEPS; taken++) {
        visit_pairs(&s);
        /* MPI does not promise every rank the same rounding, and all must stop together. */
        fewcast_grid_broadcast(targets->grid, s.stress, 1);
        if (before - *s.stress <= enough) break;
        before = *s.stress;
        move(&s, points);
        status = fewcast_grid_check(targets->grid, FEWCAST_OK, err);
    }
    fewcast_arena_rewind(arena, mark);
    return status;
}
