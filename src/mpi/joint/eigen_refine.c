/* A block Davidson iteration (Davidson 1975) with thick restarts. Its work is matrix products,
 * which split well between ranks, where a tridiagonal reduction is bound by memory and communicates
 * at every column. */
#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "kernels/linalg.h"
#include "mpi/joint/eigen.h"

enum { MOST_ROUNDS = 60, GUARDS = 8 };
/* Residuals against the mean positive eigenvalue, which bounds the error of a typical distance, and
 * against the median, so that one huge eigenvalue does not loosen the bound for the others. */
static const double OF_MEAN = 1e-3;
static const double OF_MEDIAN = 2e-2;
/* What rounding leaves of a residual, against the matrix's norm. */
static const double ROUNDING = 1e-11;
/* Directions with less of a block's squared length are taken as dependent. */
static const double DEPENDENT = 1e-10;

/* Each rank holds its share of the rows of the tall matrices, all with `capacity` columns. */
typedef struct search {
    const fewcast_distributed *matrix;
    const fewcast_grid *grid;
    fewcast_share share;
    size_t wanted, kept, capacity;
    size_t size, fresh;     /* columns of the basis; new directions after them */
    double *basis, *images; /* orthonormal V, and A V */
    double *spare;
    double *small, *values; /* capacity x capacity; the Ritz values of the basis */
    double *lengths;        /* capacity */
    double *whole;          /* order x wanted */
    fewcast_arena *arena;
} search;

static void copy_columns(const double *from, size_t from_stride, double *to, size_t to_stride,
                         size_t rows, size_t columns) {
    for (size_t i = 0; i < rows; i++)
        memcpy(to + i * to_stride, from + i * from_stride, columns * sizeof *to);
}

/* small (left_count x right_count) = left' right, over all ranks' rows. */
static void overlap(const search *s, const double *left, size_t left_count, const double *right,
                    size_t right_count, double *out) {
    fewcast_dgemm(FEWCAST_AT_B, left_count, right_count, s->share.count, left, s->capacity, right,
                  s->capacity, out, right_count);
    fewcast_grid_sum(s->grid, out, left_count * right_count);
}

/* Replaces the first `count` of the `order` columns of `tall` by those that the rows of `small`
 * combine. */
static void combine(const search *s, double *tall, size_t order, size_t count) {
    fewcast_dgemm(FEWCAST_A_BT, s->share.count, count, order, tall, s->capacity, s->small, order,
                  s->spare, count);
    copy_columns(s->spare, count, tall, s->capacity, s->share.count, count);
}

/* Makes the fresh directions, which are about unit length, orthonormal; drops dependent ones. */
static fewcast_status orthonormalise(search *s, fewcast_error *err) {
    size_t count = s->fresh;
    if (count == 0) return FEWCAST_OK;
    double *fresh = s->basis + s->size;
    overlap(s, fresh, count, fresh, count, s->small);
    fewcast_status status =
        fewcast_eigen_small(s->grid, count, s->small, s->lengths, s->arena, err);
    if (status != FEWCAST_OK) return status;
    for (s->fresh = 0; s->fresh < count && s->lengths[s->fresh] > DEPENDENT; s->fresh++) {
        double scale = 1 / sqrt(s->lengths[s->fresh]);
        for (size_t t = 0; t < count; t++)
            s->small[s->fresh * count + t] *= scale;
    }
    combine(s, fresh, count, s->fresh);
    return FEWCAST_OK;
}

static void remove_basis_from_fresh(const search *s) {
    double *fresh = s->basis + s->size;
    overlap(s, s->basis, s->size, fresh, s->fresh, s->small);
    fewcast_dgemm(FEWCAST_A_B, s->share.count, s->fresh, s->size, s->basis, s->capacity, s->small,
                  s->fresh, s->spare, s->fresh);
    for (size_t i = 0; i < s->share.count; i++)
        for (size_t t = 0; t < s->fresh; t++)
            fresh[i * s->capacity + t] -= s->spare[i * s->fresh + t];
}

static fewcast_status multiply_fresh(const search *s, fewcast_error *err) {
    double *mine = s->whole + s->share.first * s->fresh;
    copy_columns(s->basis + s->size, s->capacity, mine, s->fresh, s->share.count, s->fresh);
    fewcast_grid_gather(s->grid, s->whole, s->matrix->order, s->fresh);
    fewcast_status status =
        fewcast_distributed_multiply(s->matrix, s->whole, s->fresh, s->whole, s->arena, err);
    copy_columns(mine, s->fresh, s->images + s->size, s->capacity, s->share.count, s->fresh);
    return status;
}

/* Takes the fresh directions in, and turns the basis into its best Ritz vectors. */
static fewcast_status rayleigh_ritz(search *s, fewcast_error *err) {
    size_t order = s->size + s->fresh;
    overlap(s, s->images + s->size, s->fresh, s->basis, order, s->small + s->size * order);
    for (size_t i = 0; i < order; i++) {
        for (size_t j = i; j < order; j++) {
            if (j < s->size) s->small[j * order + i] = i == j ? s->values[i] : 0;
            s->small[i * order + j] = s->small[j * order + i];
        }
    }
    fewcast_status status = fewcast_eigen_small(s->grid, order, s->small, s->values, s->arena, err);
    if (status != FEWCAST_OK) return status;
    s->size = fewcast_min(order, s->kept);
    combine(s, s->basis, order, s->size);
    combine(s, s->images, order, s->size);
    return FEWCAST_OK;
}

static double residual_at(const search *s, size_t row, size_t column) {
    size_t at = row * s->capacity + column;
    return s->images[at] - s->values[column] * s->basis[at];
}

static double tolerance(const search *s) {
    size_t positive = 0;
    double sum = 0;
    while (positive < s->wanted && s->values[positive] > 0)
        sum += s->values[positive++];
    if (positive == 0) return 0;
    return fmin(OF_MEAN * sum / (double)positive, OF_MEDIAN * s->values[positive / 2]);
}

/* The fresh directions become the unit residuals of the pairs that have not converged. */
static void choose_directions(search *s, double norm) {
    memset(s->lengths, 0, s->wanted * sizeof *s->lengths);
    for (size_t i = 0; i < s->share.count; i++)
        for (size_t t = 0; t < s->wanted; t++)
            s->lengths[t] += residual_at(s, i, t) * residual_at(s, i, t);
    fewcast_grid_sum(s->grid, s->lengths, s->wanted);

    double enough = fmax(tolerance(s), ROUNDING * norm);
    s->fresh = 0;
    for (size_t t = 0; t < s->wanted; t++) {
        double length = sqrt(s->lengths[t]);
        /* An eigenvalue lies within a residual's length of its Ritz value. */
        bool converged = length <= enough || s->values[t] + length <= 0;
        s->lengths[t] = converged ? 0 : 1 / length;
        s->fresh += !converged;
    }
    for (size_t i = 0; i < s->share.count; i++) {
        double *fresh = s->basis + i * s->capacity + s->size;
        for (size_t t = 0; t < s->wanted; t++)
            if (s->lengths[t] != 0) *fresh++ = residual_at(s, i, t) * s->lengths[t];
    }
}

/* The caller's columns and a few random ones, which find what those miss entirely. */
static void start(search *s, const fewcast_eigenpairs *pairs) {
    fewcast_stream rows = fewcast_stream_of_seed(0);
    double scale = 1 / sqrt((double)s->matrix->order);
    copy_columns(pairs->vectors + s->share.first * pairs->count, pairs->count, s->basis,
                 s->capacity, s->share.count, pairs->count);
    for (size_t i = 0; i < s->share.count; i++) {
        fewcast_stream stream = fewcast_stream_branch(&rows, s->share.first + i);
        for (size_t t = pairs->count; t < s->wanted + GUARDS; t++)
            s->basis[i * s->capacity + t] = scale * fewcast_stream_normal(&stream);
    }
    s->fresh = s->wanted + GUARDS;
}

static fewcast_status iterate(search *s, bool *converged, fewcast_error *err) {
    double norm = sqrt(fewcast_distributed_squares(s->matrix));
    for (size_t round = 0; round < MOST_ROUNDS && !*converged; round++) {
        fewcast_status status = orthonormalise(s, err);
        if (status != FEWCAST_OK) return status;
        remove_basis_from_fresh(s);
        status = orthonormalise(s, err);
        if (status != FEWCAST_OK || s->fresh == 0 || s->size + s->fresh < s->wanted) return status;
        status = multiply_fresh(s, err);
        if (status == FEWCAST_OK) status = rayleigh_ritz(s, err);
        if (status != FEWCAST_OK) return status;
        choose_directions(s, norm);
        *converged = s->fresh == 0;
    }
    return FEWCAST_OK;
}

static bool allocate(search *s) {
    size_t tall = s->share.count * s->capacity;
    s->basis = fewcast_arena_take(s->arena, tall, sizeof(double));
    s->images = fewcast_arena_take(s->arena, tall, sizeof(double));
    s->spare = fewcast_arena_take(s->arena, s->share.count * s->kept, sizeof(double));
    s->small = fewcast_arena_take(s->arena, s->capacity * s->capacity, sizeof(double));
    s->values = fewcast_arena_take(s->arena, s->capacity, sizeof(double));
    s->lengths = fewcast_arena_take(s->arena, s->capacity, sizeof(double));
    s->whole =
        fewcast_arena_take(s->arena, s->matrix->order * (s->wanted + GUARDS), sizeof(double));
    return s->basis && s->images && s->spare && s->small && s->values && s->lengths && s->whole;
}

fewcast_status fewcast_eigen_refine(const fewcast_distributed *matrix,
                                    const fewcast_eigenpairs *pairs, bool *converged,
                                    fewcast_arena *arena, fewcast_error *err) {
    size_t count = pairs->count;
    search s = {.matrix = matrix, .grid = matrix->grid, .wanted = count, .arena = arena};
    s.share = fewcast_grid_share(s.grid, matrix->order);
    s.kept = count + count / 2 + GUARDS;
    s.capacity = s.kept + count + GUARDS;
    *converged = false;
    fewcast_arena_mark mark = fewcast_arena_here(arena);
    fewcast_status status = fewcast_grid_allocated(s.grid, allocate(&s), err);
    if (status == FEWCAST_OK) {
        start(&s, pairs);
        status = iterate(&s, converged, err);
    }
    if (status == FEWCAST_OK && *converged) {
        memcpy(pairs->values, s.values, count * sizeof *s.values);
        copy_columns(s.basis, s.capacity, pairs->vectors + s.share.first * count, count,
                     s.share.count, count);
        fewcast_grid_gather(s.grid, pairs->vectors, matrix->order, count);
    }
    fewcast_arena_rewind(arena, mark);
    return status;
}
