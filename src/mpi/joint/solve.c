#include "mpi/joint/solve.h"

#include <math.h>

#include "mpi/joint/placement.h"
#include "mpi/joint/shares.h"

static bool any_class_has_two_shots(const fewcast_task *task) {
    for (size_t c = 0; c < task->set->ways; c++)
        if (fewcast_task_shots(task)[c] > 1) return true;
    return false;
}

/* Writes which covariances of a distance are still to solve, and returns whether any is. */
static bool find_open(const fewcast_gaussians *gaussians, int distance,
                      bool open[FEWCAST_COVARIANCES]) {
    bool any = false;
    for (int kind = 0; kind < FEWCAST_COVARIANCES; kind++) {
        open[kind] = gaussians->wanted[distance][kind] && !gaussians->solved[distance][kind];
        any = any || open[kind];
    }
    return any;
}

static fewcast_status solve_distance(const fewcast_grid *grid, const fewcast_classes *classes,
                                     fewcast_distance distance, const bool *open,
                                     double *accuracies, fewcast_arena *arena, fewcast_error *err) {
    if (distance == FEWCAST_DISTANCE_NAIVE)
        return fewcast_joint_accuracies(grid, classes, classes->projected, open, accuracies, arena,
                                        err);
    fewcast_arena_mark mark = fewcast_arena_here(arena);
    double *points = fewcast_arena_take(arena, classes->ways * classes->dimensions, sizeof *points);
    fewcast_status status = fewcast_grid_allocated(grid, points != NULL, err);
    /* Only full covariances care which way the points face. */
    if (status == FEWCAST_OK)
        status = fewcast_joint_place(grid, classes, distance, open[FEWCAST_COVARIANCE_FULL], points,
                                     arena, err);
    if (status == FEWCAST_OK)
        status = fewcast_joint_accuracies(grid, classes, points, open, accuracies, arena, err);
    fewcast_arena_rewind(arena, mark);
    return status;
}

fewcast_status fewcast_joint_solve(const fewcast_grid *grid, fewcast_task *task,
                                   fewcast_error *err) {
    fewcast_gaussians *gaussians = &task->gaussians;
    bool defined = any_class_has_two_shots(task);
    /* Not the task's arena, which would keep the matrix's memory for the rest of the run. */
    fewcast_arena arena = {0};
    fewcast_classes classes = {0};
    fewcast_status status = FEWCAST_OK;
    for (int distance = 0; status == FEWCAST_OK && distance < FEWCAST_DISTANCES; distance++) {
        bool open[FEWCAST_COVARIANCES];
        double accuracies[FEWCAST_COVARIANCES];
        if (!find_open(gaussians, distance, open)) continue;
        for (int kind = 0; kind < FEWCAST_COVARIANCES; kind++)
            accuracies[kind] = defined ? 1 / (double)task->set->ways : NAN;
        if (defined && !classes.task)
            status = fewcast_classes_describe(grid, task, &arena, &classes, err);
        if (status == FEWCAST_OK && classes.dimensions > 0)
            status = solve_distance(grid, &classes, (fewcast_distance)distance, open, accuracies,
                                    &arena, err);
        for (int kind = 0; status == FEWCAST_OK && kind < FEWCAST_COVARIANCES; kind++) {
            if (!open[kind]) continue;
            gaussians->accuracy[distance][kind] = accuracies[kind];
            gaussians->solved[distance][kind] = true;
        }
    }
    fewcast_arena_free(&arena);
    return status;
}
