#include "mpi/joint/classes.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "classify/ncm/means.h"
#include "estimate/gaussian/subspace.h"
#include "kernels/linalg.h"
#include "mpi/joint/eigen.h"

enum { BATCH_ROWS = 512 };

static const float *shot_of(const fewcast_classes *classes, size_t class_index, size_t shot) {
    return fewcast_shot(classes->task->set, class_index, shot);
}

/* The class's sum of squared deviations; exactly 0 when its shots are equal. */
static double sum_deviations(const fewcast_classes *classes, size_t class_index) {
    const double *mean = classes->means + class_index * classes->features;
    const float *first = shot_of(classes, class_index, 0);
    bool varies = false;
    double squares = 0;
    for (size_t i = 0; i < classes->shots[class_index]; i++) {
        const float *row = shot_of(classes, class_index, i);
        for (size_t t = 0; t < classes->features; t++) {
            double deviation = row[t] - classes->origin[t] - mean[t];
            squares += deviation * deviation;
            varies = varies || row[t] != first[t];
        }
    }
    return varies ? squares : 0;
}

static double degrees_of_freedom(const fewcast_classes *classes) {
    double freedom = 0;
    for (size_t c = 0; c < classes->ways; c++)
        freedom += classes->shots[c] - 1;
    return freedom;
}

/* Turns sums of squares into variances, and returns the pooled one that one-shot classes get. */
static double to_variances(const fewcast_classes *classes, double *squares) {
    double pooled = 0;
    for (size_t c = 0; c < classes->ways; c++)
        pooled += squares[c];
    pooled /= degrees_of_freedom(classes);
    for (size_t c = 0; c < classes->ways; c++)
        squares[c] = classes->shots[c] > 1 ? squares[c] / (classes->shots[c] - 1) : pooled;
    return pooled;
}

/* Rank 0's, since it decides how many axes all ranks work with. */
static double find_rounding(const fewcast_grid *grid, const fewcast_classes *classes) {
    double largest = 0;
    for (size_t c = 0; c < classes->ways; c++)
        largest = fmax(largest, classes->norms[c] + classes->traces[c]);
    fewcast_grid_broadcast(grid, &largest, 1);
    return FEWCAST_DOUBLE_ROUNDING * largest;
}

static size_t count_axes(const fewcast_classes *classes, const double *values, size_t most) {
    size_t count = 0;
    while (count < most && values[count] > fmax(FEWCAST_RANK_FLOOR * values[0], classes->rounding))
        count++;
    return count;
}

/* With more ways than features the axes are the eigenvectors of the means' scatter. */
static fewcast_status axes_from_scatter(const fewcast_grid *grid, fewcast_classes *classes,
                                        fewcast_arena *arena, fewcast_error *err) {
    size_t features = classes->features;
    double *values = fewcast_arena_take(arena, features, sizeof *values);
    fewcast_status status = fewcast_grid_allocated(grid, values != NULL, err);
    if (status != FEWCAST_OK) return status;
    fewcast_share share = fewcast_grid_share(grid, classes->ways);
    const double *mine = classes->means + share.first * features;
    fewcast_dgemm(FEWCAST_AT_B, features, features, share.count, mine, features, mine, features,
                  classes->basis, features);
    fewcast_grid_sum(grid, classes->basis, features * features);
    status = fewcast_eigen_small(grid, features, classes->basis, values, arena, err);
    if (status == FEWCAST_OK) classes->dimensions = count_axes(classes, values, features);
    return status;
}

/* Otherwise they combine the means, by the eigenvectors of their inner products. */
static fewcast_status axes_from_products(const fewcast_grid *grid, fewcast_classes *classes,
                                         fewcast_arena *arena, fewcast_error *err) {
    size_t features = classes->features;
    fewcast_eigenpairs pairs = {.count = classes->ways - 1, .vectors = classes->projected};
    pairs.values = fewcast_arena_take(arena, pairs.count, sizeof *pairs.values);
    fewcast_distributed products;
    fewcast_status status = fewcast_grid_allocated(grid, pairs.values != NULL, err);
    if (status == FEWCAST_OK)
        status = fewcast_distributed_create(grid, classes->ways, arena, &products, err);
    if (status == FEWCAST_OK)
        status = fewcast_distributed_set_products(&products, classes->means, features, arena, err);
    if (status == FEWCAST_OK) status = fewcast_eigen_direct(&products, &pairs, arena, err);
    if (status != FEWCAST_OK) return status;

    classes->dimensions = count_axes(classes, pairs.values, pairs.count);
    fewcast_share share = fewcast_grid_share(grid, classes->dimensions);
    fewcast_dgemm(FEWCAST_AT_B, share.count, features, classes->ways, pairs.vectors + share.first,
                  pairs.count, classes->means, features, classes->basis + share.first * features,
                  features);
    for (size_t axis = share.first; axis < share.first + share.count; axis++)
        for (size_t t = 0; t < features; t++)
            classes->basis[axis * features + t] /= sqrt(pairs.values[axis]);
    fewcast_grid_gather(grid, classes->basis, classes->dimensions, features);
    return FEWCAST_OK;
}

static void project_means(const fewcast_grid *grid, const fewcast_classes *classes) {
    size_t features = classes->features;
    size_t p = classes->dimensions;
    fewcast_share share = fewcast_grid_share(grid, classes->ways);
    fewcast_dgemm(FEWCAST_A_BT, share.count, p, features, classes->means + share.first * features,
                  features, classes->basis, features, classes->projected + share.first * p, p);
    fewcast_grid_gather(grid, classes->projected, classes->ways, p);
}

bool fewcast_classes_residuals(const fewcast_classes *classes, size_t first, size_t count,
                               double *out, fewcast_arena *arena) {
    size_t features = classes->features;
    size_t rows = 0;
    for (size_t c = first; c < first + count; c++)
        rows += classes->shots[c];
    fewcast_arena_mark mark = fewcast_arena_here(arena);
    double *residuals = fewcast_arena_take(arena, rows * features, sizeof *residuals);
    if (!residuals) return false;
    double *next = residuals;
    for (size_t c = first; c < first + count; c++) {
        const double *mean = classes->means + c * features;
        for (size_t i = 0; i < classes->shots[c]; i++) {
            const float *row = shot_of(classes, c, i);
            for (size_t t = 0; t < features; t++)
                *next++ = row[t] - classes->origin[t] - mean[t];
        }
    }
    fewcast_dgemm(FEWCAST_A_BT, rows, classes->dimensions, features, residuals, features,
                  classes->basis, features, out, classes->dimensions);
    fewcast_arena_rewind(arena, mark);
    return true;
}

/* Takes the residuals of a run of classes, which have `rows` shots in all. */
typedef void residual_fn(const fewcast_classes *classes, fewcast_share run, const double *residuals,
                         size_t rows, double *out);

static fewcast_status visit_residuals(const fewcast_grid *grid, const fewcast_classes *classes,
                                      residual_fn *visit, double *out, fewcast_arena *arena,
                                      fewcast_error *err) {
    fewcast_share share = fewcast_grid_share(grid, classes->ways);
    size_t end = share.first + share.count;
    double *residuals = fewcast_arena_take(
        arena, (BATCH_ROWS + classes->most_shots) * classes->dimensions, sizeof *residuals);
    bool allocated = residuals != NULL;
    for (fewcast_share run = {share.first, 0}; allocated && run.first < end;
         run.first += run.count) {
        size_t rows = 0;
        for (run.count = 0; run.first + run.count < end && rows < BATCH_ROWS; run.count++)
            rows += classes->shots[run.first + run.count];
        allocated = fewcast_classes_residuals(classes, run.first, run.count, residuals, arena);
        if (allocated) visit(classes, run, residuals, rows, out);
    }
    return fewcast_grid_allocated(grid, allocated, err);
}

static void sum_squares(const fewcast_classes *classes, fewcast_share run, const double *residuals,
                        size_t rows, double *squares) {
    (void)rows;
    for (size_t c = run.first; c < run.first + run.count; c++) {
        double sum = 0;
        for (size_t i = 0; i < classes->shots[c] * classes->dimensions; i++, residuals++)
            sum += *residuals * *residuals;
        /* Exactly 0 without spread, which centring in two steps would leave as rounding. */
        squares[c] = classes->traces[c] > 0 && classes->shots[c] > 1 ? sum : 0;
    }
}

static fewcast_status find_variances(const fewcast_grid *grid, fewcast_classes *classes,
                                     fewcast_arena *arena, fewcast_error *err) {
    double *variances = classes->variances;
    if (classes->dimensions == classes->features) {
        for (size_t c = 0; c < classes->ways; c++)
            variances[c] = classes->traces[c] * (classes->shots[c] - 1);
    } else {
        fewcast_status status = visit_residuals(grid, classes, sum_squares, variances, arena, err);
        if (status != FEWCAST_OK) return status;
        fewcast_grid_gather(grid, variances, classes->ways, 1);
    }
    for (size_t c = 0; c < classes->ways; c++)
        variances[c] /= (double)classes->dimensions;
    classes->shared_variance = to_variances(classes, variances);
    return FEWCAST_OK;
}

static void add_scatter(const fewcast_classes *classes, fewcast_share run, const double *residuals,
                        size_t rows, double *scatter) {
    (void)run;
    size_t p = classes->dimensions;
    fewcast_dgemm_add(FEWCAST_AT_B, p, p, rows, residuals, p, residuals, p, scatter, p);
}

fewcast_status fewcast_classes_pooled(const fewcast_grid *grid, const fewcast_classes *classes,
                                      double *out, fewcast_arena *arena, fewcast_error *err) {
    size_t entries = classes->dimensions * classes->dimensions;
    memset(out, 0, entries * sizeof *out);
    fewcast_arena_mark mark = fewcast_arena_here(arena);
    fewcast_status status = visit_residuals(grid, classes, add_scatter, out, arena, err);
    fewcast_arena_rewind(arena, mark);
    if (status != FEWCAST_OK) return status;
    fewcast_grid_sum(grid, out, entries);
    double freedom = degrees_of_freedom(classes);
    for (size_t i = 0; i < entries; i++)
        out[i] /= freedom;
    return FEWCAST_OK;
}

static bool allocate(fewcast_classes *classes, fewcast_arena *arena) {
    size_t ways = classes->ways;
    size_t features = classes->features;
    size_t axes = fewcast_min(ways - 1, features);
    classes->norms = fewcast_arena_take(arena, ways, sizeof(double));
    classes->traces = fewcast_arena_take(arena, ways, sizeof(double));
    classes->basis = fewcast_arena_take(arena, axes * features, sizeof(double));
    classes->projected = fewcast_arena_take(arena, ways * axes, sizeof(double));
    classes->variances = fewcast_arena_take(arena, ways, sizeof(double));
    return classes->norms && classes->traces && classes->basis && classes->projected &&
           classes->variances;
}

fewcast_status fewcast_classes_describe(const fewcast_grid *grid, const fewcast_task *task,
                                        fewcast_arena *arena, fewcast_classes *out,
                                        fewcast_error *err) {
    *out = (fewcast_classes){.task = task,
                             .ways = task->set->ways,
                             .features = task->set->vectors.dimensions,
                             .shots = fewcast_task_shots(task),
                             .fewest_shots = UINT32_MAX};
    fewcast_ncm ncm;
    bool fitted = fewcast_ncm_fit(task->set, task->step, arena, &ncm, err) == FEWCAST_OK;
    fewcast_status status = fewcast_grid_allocated(grid, fitted && allocate(out, arena), err);
    if (status != FEWCAST_OK) return status;
    out->origin = ncm.origin;
    out->means = ncm.means;
    for (size_t c = 0; c < out->ways; c++) {
        out->traces[c] = sum_deviations(out, c);
        out->fewest_shots = (uint32_t)fewcast_min(out->fewest_shots, out->shots[c]);
        out->most_shots = (uint32_t)fewcast_max(out->most_shots, out->shots[c]);
    }
    (void)to_variances(out, out->traces);
    fewcast_rows_norms(out->means, out->ways, out->features, out->norms);
    out->rounding = find_rounding(grid, out);

    fewcast_arena_mark mark = fewcast_arena_here(arena);
    status = out->ways > out->features ? axes_from_scatter(grid, out, arena, err)
                                       : axes_from_products(grid, out, arena, err);
    if (status == FEWCAST_OK && out->dimensions > 0) {
        project_means(grid, out);
        status = find_variances(grid, out, arena, err);
    }
    fewcast_arena_rewind(arena, mark);
    return status;
}
