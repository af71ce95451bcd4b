#include "mpi/joint/placement.h"

#include <math.h>
#include <string.h>

#include "estimate/gaussian/gaussian.h"
#include "kernels/linalg.h"
#include "mpi/joint/eigen.h"
#include "mpi/joint/smacof.h"
#include "numerics/mds.h"

/* From this many ways for each dimension, refining the means' axes beats the direct reduction. */
enum { WAYS_TO_REFINE = 4, FEWEST_WAYS_TO_REFINE = 64 };

/* One matrix serves for the squared distances, then their double centring, then the distances. */
typedef struct placing {
    const fewcast_classes *classes;
    fewcast_distributed matrix;
    double *row_means;
    double coincident; /* squared distances up to this count as 0 */
    fewcast_arena *arena;
} placing;

static fewcast_status set_squared_distances(placing *work, fewcast_distance distance,
                                            fewcast_error *err) {
    const fewcast_classes *classes = work->classes;
    fewcast_distributed *matrix = &work->matrix;
    fewcast_status status = fewcast_distributed_set_products(matrix, classes->means,
                                                             classes->features, work->arena, err);
    if (status != FEWCAST_OK) return status;
    double *value = matrix->values;
    for (size_t j = 0; j < matrix->columns.count; j++) {
        size_t b = matrix->columns.indices[j];
        double own_noise = classes->traces[b] / classes->shots[b];
        for (size_t i = 0; i < matrix->rows.count; i++, value++) {
            size_t a = matrix->rows.indices[i];
            double raw = classes->norms[a] + classes->norms[b] - 2 * *value;
            double noise = own_noise + classes->traces[a] / classes->shots[a];
            bool apart = a != b && raw > classes->rounding;
            *value = apart ? fewcast_corrected_distance(distance, raw, noise) : 0;
        }
    }
    return FEWCAST_OK;
}

/* Writes the sum of each column over the order, and returns the mean of those. */
static double average_columns(const fewcast_distributed *matrix, double *means) {
    double order = (double)matrix->order;
    memset(means, 0, matrix->order * sizeof *means);
    for (size_t j = 0; j < matrix->columns.count; j++) {
        double sum = 0;
        for (size_t i = 0; i < matrix->rows.count; i++)
            sum += matrix->values[j * matrix->rows.count + i];
        means[matrix->columns.indices[j]] = sum / order;
    }
    fewcast_grid_sum(matrix->grid, means, matrix->order);
    double overall = 0;
    for (size_t c = 0; c < matrix->order; c++)
        overall += means[c] / order;
    return overall;
}

static void centre_twice(const fewcast_distributed *matrix, const double *means, double overall) {
    double *value = matrix->values;
    for (size_t j = 0; j < matrix->columns.count; j++) {
        double own = means[matrix->columns.indices[j]] - overall;
        for (size_t i = 0; i < matrix->rows.count; i++, value++)
            *value = 0.5 * (own + means[matrix->rows.indices[i]] - *value);
    }
}

static void start_from_means(const fewcast_classes *classes, const fewcast_eigenpairs *pairs) {
    size_t p = pairs->count;
    memset(pairs->values, 0, p * sizeof *pairs->values);
    for (size_t i = 0; i < classes->ways * p; i++)
        pairs->values[i % p] += classes->projected[i] * classes->projected[i];
    for (size_t i = 0; i < classes->ways * p; i++)
        pairs->vectors[i] = classes->projected[i] / sqrt(pairs->values[i % p]);
}

static fewcast_status find_largest(const placing *work, const fewcast_eigenpairs *pairs,
                                   fewcast_error *err) {
    size_t ways = work->classes->ways;
    if (ways >= WAYS_TO_REFINE * pairs->count && ways >= FEWEST_WAYS_TO_REFINE) {
        bool converged = false;
        start_from_means(work->classes, pairs);
        fewcast_status status =
            fewcast_eigen_refine(&work->matrix, pairs, &converged, work->arena, err);
        if (status != FEWCAST_OK || converged) return status;
    }
    return fewcast_eigen_direct(&work->matrix, pairs, work->arena, err);
}

/* Classical scaling. The points come as ways x `*width`: axes without a positive eigenvalue are
 * left out, for they stay at 0 through SMACOF. */
static fewcast_status scale_classically(placing *work, double *points, size_t *width,
                                        fewcast_error *err) {
    size_t p = work->classes->dimensions;
    work->coincident = FEWCAST_COINCIDENT * fewcast_distributed_largest(&work->matrix);
    *width = 0;
    if (work->coincident == 0) return FEWCAST_OK;
    double overall = average_columns(&work->matrix, work->row_means);
    centre_twice(&work->matrix, work->row_means, overall);
    fewcast_eigenpairs pairs = {.count = p, .values = work->row_means, .vectors = points};
    fewcast_status status = find_largest(work, &pairs, err);
    if (status != FEWCAST_OK) return status;
    for (; *width < p && pairs.values[*width] > work->coincident; ++*width)
        pairs.values[*width] = sqrt(pairs.values[*width]);
    for (size_t c = 0; c < work->classes->ways; c++)
        for (size_t t = 0; t < *width; t++)
            points[c * *width + t] = points[c * p + t] * pairs.values[t];
    return FEWCAST_OK;
}

static fewcast_status run_smacof(placing *work, fewcast_distance distance, double *points,
                                 size_t width, fewcast_error *err) {
    /* Undoing the centring would leave rounding where a distance is 0. */
    fewcast_status status = set_squared_distances(work, distance, err);
    if (status != FEWCAST_OK) return status;
    const fewcast_distributed *matrix = &work->matrix;
    for (size_t i = 0; i < matrix->rows.count * matrix->columns.count; i++)
        matrix->values[i] = sqrt(matrix->values[i]);
    return fewcast_joint_smacof(matrix, points, width, work->coincident, work->arena, err);
}

static void widen(double *points, size_t rows, size_t width, size_t p) {
    for (size_t c = rows; c-- > 0;) {
        memmove(points + c * p, points + c * width, width * sizeof *points);
        memset(points + c * p + width, 0, (p - width) * sizeof *points);
    }
}

/* Orthogonal Procrustes. */
static fewcast_status align(const fewcast_grid *grid, const fewcast_classes *classes,
                            double *points, fewcast_arena *arena, fewcast_error *err) {
    size_t p = classes->dimensions;
    fewcast_share share = fewcast_grid_share(grid, classes->ways);
    double *mine = points + share.first * p;
    double *turn = fewcast_arena_take(arena, p * p, sizeof *turn);
    double *turned = fewcast_arena_take(arena, share.count * p, sizeof *turned);
    fewcast_status status = fewcast_grid_allocated(grid, turn && turned, err);
    if (status != FEWCAST_OK) return status;
    fewcast_dgemm(FEWCAST_AT_B, p, p, share.count, mine, p, classes->projected + share.first * p, p,
                  turn, p);
    fewcast_grid_sum(grid, turn, p * p);
    if (grid->rank == 0) status = fewcast_nearest_orthogonal(p, turn, arena, err);
    status = fewcast_grid_check(grid, status, err);
    if (status != FEWCAST_OK) return status;
    fewcast_grid_broadcast(grid, turn, p * p);
    fewcast_dgemm(FEWCAST_A_B, share.count, p, p, mine, p, turn, p, turned, p);
    memcpy(mine, turned, share.count * p * sizeof *mine);
    fewcast_grid_gather(grid, points, classes->ways, p);
    return FEWCAST_OK;
}

fewcast_status fewcast_joint_place(const fewcast_grid *grid, const fewcast_classes *classes,
                                   fewcast_distance distance, bool aligned, double *points,
                                   fewcast_arena *arena, fewcast_error *err) {
    size_t ways = classes->ways;
    size_t width = 0;
    fewcast_arena_mark mark = fewcast_arena_here(arena);
    placing work = {.classes = classes, .arena = arena};
    work.row_means = fewcast_arena_take(arena, ways, sizeof *work.row_means);
    fewcast_status status = fewcast_grid_allocated(grid, work.row_means != NULL, err);
    if (status == FEWCAST_OK)
        status = fewcast_distributed_create(grid, ways, arena, &work.matrix, err);
    if (status == FEWCAST_OK) status = set_squared_distances(&work, distance, err);
    if (status == FEWCAST_OK) status = scale_classically(&work, points, &width, err);
    if (status == FEWCAST_OK && width > 0 && classes->task->mds == FEWCAST_MDS_SMACOF)
        status = run_smacof(&work, distance, points, width, err);
    fewcast_arena_rewind(arena, mark);
    if (status != FEWCAST_OK) return status;
    widen(points, ways, width, classes->dimensions);
    if (aligned) status = align(grid, classes, points, arena, err);
    fewcast_arena_rewind(arena, mark);
    return status;
}
