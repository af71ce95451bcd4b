/* The classes in the span of their means, in memory that grows with ways x dimensions. */
#include <math.h>

#include "base/memory.h"
#include "classify/ncm/means.h"
#include "kernels/linalg.h"
#include "mpi/joint/backend.h"
#include "mpi/joint/eigen.h"

/* The class's sum of squared deviations; exactly 0 when its shots are equal. */
static double sum_deviations(const fewcast_joint_run *self, size_t class_index) {
    const double *mean = self->means + class_index * self->features;
    const float *first = fewcast_shot(self->run.task->set, class_index, 0);
    bool varies = false;
    double squares = 0;
    for (size_t i = 0; i < self->shots[class_index]; i++) {
        const float *row = fewcast_shot(self->run.task->set, class_index, i);
        for (size_t t = 0; t < self->features; t++) {
            double deviation = row[t] - self->origin[t] - mean[t];
            squares += deviation * deviation;
            varies = varies || row[t] != first[t];
        }
    }
    return varies ? squares : 0;
}

/* With more ways than features the axes are the eigenvectors of the means' scatter. */
static fewcast_status axes_from_scatter(fewcast_joint_run *self, fewcast_error *err) {
    const fewcast_grid *grid = self->grid;
    fewcast_arena *arena = self->run.arena;
    size_t features = self->features;
    double *values = fewcast_arena_take(arena, features, sizeof *values);
    fewcast_status status = fewcast_grid_allocated(grid, values != NULL, err);
    if (status != FEWCAST_OK) return status;
    fewcast_share share = fewcast_grid_share(grid, self->ways);
    const double *mine = self->means + share.first * features;
    fewcast_dgemm(FEWCAST_AT_B, features, features, share.count, mine, features, mine, features,
                  self->basis, features);
    fewcast_grid_sum(grid, self->basis, features * features);
    status = fewcast_eigen_small(grid, features, self->basis, values, arena, err);
    if (status == FEWCAST_OK)
        self->run.dimensions = fewcast_count_axes(values, features, self->rounding);
    return status;
}

/* Otherwise they combine the means, by the eigenvectors of their inner products. */
static fewcast_status axes_from_products(fewcast_joint_run *self, fewcast_error *err) {
    const fewcast_grid *grid = self->grid;
    fewcast_arena *arena = self->run.arena;
    size_t features = self->features;
    fewcast_eigenpairs pairs = {.count = self->ways - 1, .vectors = self->projected};
    pairs.values = fewcast_arena_take(arena, pairs.count, sizeof *pairs.values);
    fewcast_distributed products;
    fewcast_status status = fewcast_grid_allocated(grid, pairs.values != NULL, err);
    if (status == FEWCAST_OK)
        status = fewcast_distributed_create(grid, self->ways, arena, &products, err);
    if (status == FEWCAST_OK)
        status = fewcast_distributed_set_products(&products, self->means, features, arena, err);
    if (status == FEWCAST_OK) status = fewcast_eigen_direct(&products, &pairs, arena, err);
    if (status != FEWCAST_OK) return status;

    self->run.dimensions = fewcast_count_axes(pairs.values, pairs.count, self->rounding);
    fewcast_share share = fewcast_grid_share(grid, self->run.dimensions);
    fewcast_dgemm(FEWCAST_AT_B, share.count, features, self->ways, pairs.vectors + share.first,
                  pairs.count, self->means, features, self->basis + share.first * features,
                  features);
    for (size_t axis = share.first; axis < share.first + share.count; axis++)
        for (size_t t = 0; t < features; t++)
            self->basis[axis * features + t] /= sqrt(pairs.values[axis]);
    fewcast_grid_gather(grid, self->basis, self->run.dimensions, features);
    return FEWCAST_OK;
}

/* The shots of some classes, less their means, as `rows` rows of p values in the run's arena. NULL
 * when out of memory. */
static double *project_residuals(const fewcast_joint_run *self, fewcast_share classes,
                                 size_t rows) {
    size_t features = self->features;
    size_t p = self->run.dimensions;
    double *out = fewcast_arena_take(self->run.arena, rows * (p + features), sizeof *out);
    if (!out) return NULL;
    double *next = out + rows * p;
    for (size_t c = classes.first; c < classes.first + classes.count; c++)
        for (size_t i = 0; i < self->shots[c]; i++) {
            const float *row = fewcast_shot(self->run.task->set, c, i);
            for (size_t t = 0; t < features; t++)
                *next++ = row[t] - self->origin[t] - self->means[c * features + t];
        }
    fewcast_dgemm(FEWCAST_A_BT, rows, p, features, out + rows * p, features, self->basis, features,
                  out, p);
    return out;
}

/* Goes over this rank's classes. It writes each one's sum of squared residuals over p, or adds
 * their scatter (p x p): the other array is NULL. */
static fewcast_status sum_residuals(const fewcast_joint_run *self, double *squares, double *scatter,
                                    fewcast_error *err) {
    enum { ROWS_AT_ONCE = 512 };
    size_t p = self->run.dimensions;
    fewcast_share mine = fewcast_grid_share(self->grid, self->ways);
    size_t end = mine.first + mine.count;
    fewcast_arena_mark mark = fewcast_arena_here(self->run.arena);
    for (fewcast_share some = {mine.first, 0}; some.first < end; some.first += some.count) {
        size_t rows = 0;
        for (some.count = 0; some.first + some.count < end && rows < ROWS_AT_ONCE; some.count++)
            rows += self->shots[some.first + some.count];
        const double *residuals = project_residuals(self, some, rows);
        if (!residuals) return fewcast_grid_allocated(self->grid, false, err);
        if (scatter)
            fewcast_dgemm_add(FEWCAST_AT_B, p, p, rows, residuals, p, residuals, p, scatter, p);
        for (size_t c = some.first; squares && c < some.first + some.count; c++) {
            double sum = 0;
            for (size_t i = 0; i < self->shots[c] * p; i++, residuals++)
                sum += *residuals * *residuals;
            /* Exactly 0 without spread, which centring in two steps would leave as rounding. */
            squares[c] = self->traces[c] > 0 && self->shots[c] > 1 ? sum / (double)p : 0;
        }
        fewcast_arena_rewind(self->run.arena, mark);
    }
    return fewcast_grid_allocated(self->grid, true, err);
}

/* Projects the means, and writes the variances. */
static fewcast_status project_classes(fewcast_joint_run *self, double *variances,
                                      fewcast_error *err) {
    size_t features = self->features;
    size_t p = self->run.dimensions;
    fewcast_share mine = fewcast_grid_share(self->grid, self->ways);
    fewcast_dgemm(FEWCAST_A_BT, mine.count, p, features, self->means + mine.first * features,
                  features, self->basis, features, self->projected + mine.first * p, p);
    fewcast_grid_gather(self->grid, self->projected, self->ways, p);
    if (p == features) {
        for (size_t c = 0; c < self->ways; c++)
            variances[c] = self->traces[c] * (self->shots[c] - 1) / (double)p;
    } else {
        fewcast_status status = sum_residuals(self, variances, NULL, err);
        if (status != FEWCAST_OK) return status;
        fewcast_grid_gather(self->grid, variances, self->ways, 1);
    }
    self->shared_variance = fewcast_pool_variances(self->run.task, 1, variances);
    return FEWCAST_OK;
}

fewcast_status fewcast_joint_project(fewcast_gaussian_run *run, fewcast_error *err) {
    fewcast_joint_run *self = (fewcast_joint_run *)run;
    const fewcast_task *task = run->task;
    size_t ways = self->ways = task->set->ways;
    size_t features = self->features = task->set->vectors.dimensions;
    size_t axes = fewcast_min(ways - 1, features);
    self->shots = fewcast_task_shots(task);
    self->norms = fewcast_arena_take(run->arena, ways, sizeof(double));
    self->traces = fewcast_arena_take(run->arena, ways, sizeof(double));
    self->basis = fewcast_arena_take(run->arena, axes * features, sizeof(double));
    self->projected = fewcast_arena_take(run->arena, ways * axes, sizeof(double));
    double *variances = fewcast_arena_take(run->arena, ways, sizeof *variances);
    fewcast_ncm ncm;
    bool allocated = self->norms && self->traces && self->basis && self->projected && variances &&
                     fewcast_ncm_fit(task->set, task->step, run->arena, &ncm, err) == FEWCAST_OK;
    fewcast_status status = fewcast_grid_allocated(self->grid, allocated, err);
    if (status != FEWCAST_OK) return status;
    run->variances = variances;
    run->shared_variance = &self->shared_variance;
    self->origin = ncm.origin;
    self->means = ncm.means;
    for (size_t c = 0; c < ways; c++)
        self->traces[c] = sum_deviations(self, c);
    (void)fewcast_pool_variances(task, 1, self->traces);
    double largest = 0;
    for (size_t c = 0; c < ways; c++) {
        self->norms[c] = fewcast_squared_length(self->means + c * features, features);
        largest = fmax(largest, self->norms[c] + self->traces[c]);
    }
    /* Rank 0's, so that all ranks find the same number of axes. */
    fewcast_grid_broadcast(self->grid, &largest, 1);
    self->rounding = FEWCAST_DOUBLE_ROUNDING * largest;

    fewcast_arena_mark mark = fewcast_arena_here(run->arena);
    status = ways > features ? axes_from_scatter(self, err) : axes_from_products(self, err);
    if (status == FEWCAST_OK && run->dimensions > 0) status = project_classes(self, variances, err);
    fewcast_arena_rewind(run->arena, mark);
    return status;
}

static fewcast_status factor_pooled(const fewcast_joint_run *self, fewcast_factor *out,
                                    fewcast_error *err) {
    size_t p = self->run.dimensions;
    double *covariance = fewcast_arena_take_zeroed(self->run.arena, 2 * p * p, sizeof *covariance);
    fewcast_status status = fewcast_grid_allocated(self->grid, covariance != NULL, err);
    if (status == FEWCAST_OK) status = sum_residuals(self, NULL, covariance, err);
    if (status != FEWCAST_OK) return status;
    fewcast_grid_sum(self->grid, covariance, p * p);
    double freedom = 0;
    for (size_t c = 0; c < self->ways; c++)
        freedom += self->shots[c] - 1;
    for (size_t i = 0; i < p * p; i++)
        covariance[i] /= freedom;
    *out = fewcast_factor_covariance(p, covariance, self->shared_variance, covariance + p * p);
    return FEWCAST_OK;
}

fewcast_status fewcast_joint_factor(fewcast_gaussian_run *run, size_t class_index,
                                    fewcast_factor *out, fewcast_error *err) {
    const fewcast_joint_run *self = (const fewcast_joint_run *)run;
    size_t p = run->dimensions;
    size_t shots = self->shots[class_index];
    if (shots == 1) return factor_pooled(self, out, err);
    double *residuals = project_residuals(self, (fewcast_share){class_index, 1}, shots);
    if (!residuals) return fewcast_out_of_memory(err);
    double scale = self->traces[class_index] > 0 ? 1 / sqrt((double)(shots - 1)) : 0;
    for (size_t i = 0; i < shots * p; i++)
        residuals[i] *= scale;
    *out = (fewcast_factor){residuals, shots};
    if (shots <= p) return FEWCAST_OK;

    double *covariance = fewcast_arena_take(run->arena, p * p, sizeof *covariance);
    if (!covariance) return fewcast_out_of_memory(err);
    fewcast_dgemm(FEWCAST_AT_B, p, p, shots, residuals, p, residuals, p, covariance, p);
    *out = fewcast_factor_covariance(p, covariance, run->variances[class_index], residuals);
    return FEWCAST_OK;
}
