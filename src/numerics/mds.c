#include "numerics/mds.h"

#include <math.h>
#include <string.h>

#include "kernels/linalg.h"

void fewcast_products_about_first(size_t ways, const double *distances, double *out) {
    for (size_t a = 1; a < ways; a++)
        for (size_t b = 1; b < ways; b++)
            out[(a - 1) * (ways - 1) + b - 1] =
                (distances[a] + distances[b] - distances[a * ways + b]) / 2;
}

bool fewcast_embed_exactly(size_t ways, const double *targets, double floor, double *points) {
    size_t dimensions = ways - 1;
    memset(points, 0, dimensions * sizeof *points);
    fewcast_products_about_first(ways, targets, points + dimensions);
    return fewcast_cholesky(dimensions, points + dimensions, floor);
}

fewcast_status fewcast_classical_axes(size_t ways, const double *targets, double *vectors,
                                      double *values, fewcast_arena *arena, fewcast_error *err) {
    double *row_means = values;
    double mean = 0;
    for (size_t a = 0; a < ways; a++) {
        double sum = 0;
        for (size_t b = 0; b < ways; b++)
            sum += targets[a * ways + b];
        row_means[a] = sum / (double)ways;
        mean += row_means[a] / (double)ways;
    }
    for (size_t a = 0; a < ways; a++)
        for (size_t b = 0; b < ways; b++)
            vectors[a * ways + b] =
                (row_means[a] + row_means[b] - mean - targets[a * ways + b]) / 2;
    return fewcast_eigen(ways, vectors, values, arena, err);
}

void fewcast_centre_points(size_t ways, size_t dimensions, double *points) {
    for (size_t t = 0; t < dimensions; t++) {
        double sum = 0;
        for (size_t c = 0; c < ways; c++)
            sum += points[c * dimensions + t];
        double mean = sum / (double)ways;
        for (size_t c = 0; c < ways; c++)
            points[c * dimensions + t] -= mean;
    }
}

typedef struct {
    size_t ways, rank;      /* axes of no length stay so under SMACOF, and are left out */
    double *points, *moved; /* ways x rank */
    double *lengths;        /* the targets' square roots */
    double *pulls;          /* ways x ways */
    double *norms;
    double coincident;
} smacof;

/* Sets `pulls` to the matrix of the Guttman transform, and returns twice the raw stress. */
static double measure_stress(const smacof *state) {
    size_t ways = state->ways;
    double *pulls = state->pulls;
    fewcast_dgemm(FEWCAST_A_BT, ways, ways, state->rank, state->points, state->rank, state->points,
                  state->rank, pulls, ways);
    for (size_t a = 0; a < ways; a++)
        state->norms[a] = pulls[a * ways + a];
    double stress = 0;
    double share = 1 / (double)ways;
    for (size_t a = 0; a < ways; a++) {
        double *row = pulls + a * ways;
        const double *lengths = state->lengths + a * ways;
        const double *norms = state->norms;
        double coincident = state->coincident;
        double total = 0;
#pragma omp simd reduction(+ : stress, total)
        for (size_t b = 0; b < ways; b++) {
            double squared = norms[a] + norms[b] - 2 * row[b];
            double length = sqrt(squared > coincident ? squared : 0);
            double pull = length > 0 ? share * lengths[b] / length : 0;
            stress += (length - lengths[b]) * (length - lengths[b]);
            total += pull;
            row[b] = -pull;
        }
        row[a] = total;
    }
    return stress;
}

static void run_smacof(smacof *state, const double *targets) {
    size_t ways = state->ways;
    double total = 0;
    for (size_t i = 0; i < ways * ways; i++) {
        state->lengths[i] = sqrt(targets[i]);
        total += targets[i];
    }
    double stress = measure_stress(state);
    for (int step = 0; step < FEWCAST_SMACOF_STEPS; step++) {
        fewcast_dgemm(FEWCAST_A_B, ways, state->rank, ways, state->pulls, ways, state->points,
                      state->rank, state->moved, state->rank);
        double *before = state->points;
        state->points = state->moved;
        state->moved = before;
        double lowered = measure_stress(state);
        if (stress - lowered <= FEWCAST_SMACOF_TOLERANCE * total) return;
        stress = lowered;
    }
}

static fewcast_status place_nearly(fewcast_mds method, size_t ways, size_t dimensions,
                                   const double *targets, double coincident, double *points,
                                   fewcast_arena *arena, fewcast_error *err) {
    smacof state = {
        .ways = ways,
        .points = fewcast_arena_take(arena, ways * dimensions, sizeof(double)),
        .moved = fewcast_arena_take(arena, ways * dimensions, sizeof(double)),
        .pulls = fewcast_arena_take(arena, ways * ways, sizeof(double)),
        .norms = fewcast_arena_take(arena, ways, sizeof(double)),
        .coincident = coincident,
    };
    if (!state.points || !state.moved || !state.pulls || !state.norms)
        return fewcast_out_of_memory(err);
    double *vectors = state.pulls;
    double *values = state.norms;
    fewcast_status status = fewcast_classical_axes(ways, targets, vectors, values, arena, err);
    if (status != FEWCAST_OK) return status;
    while (state.rank < dimensions && values[state.rank] > coincident)
        state.rank++;
    for (size_t t = 0; t < state.rank; t++) {
        double length = sqrt(values[t]);
        for (size_t c = 0; c < ways; c++)
            state.points[c * state.rank + t] = vectors[t * ways + c] * length;
    }
    if (method == FEWCAST_MDS_SMACOF && state.rank > 0) {
        state.lengths = fewcast_arena_take(arena, ways * ways, sizeof(double));
        if (!state.lengths) return fewcast_out_of_memory(err);
        run_smacof(&state, targets);
    }
    for (size_t c = 0; c < ways; c++)
        for (size_t t = 0; t < dimensions; t++)
            points[c * dimensions + t] = t < state.rank ? state.points[c * state.rank + t] : 0;
    return FEWCAST_OK;
}

fewcast_status fewcast_mds_place(fewcast_mds method, size_t ways, size_t dimensions,
                                 const double *targets, double *points, fewcast_arena *arena,
                                 fewcast_error *err) {
    double largest = 0;
    for (size_t i = 0; i < ways * ways; i++)
        largest = targets[i] > largest ? targets[i] : largest;
    double coincident = FEWCAST_COINCIDENT * largest;
    /* Distances that fit are what classical scaling finds, and SMACOF has nothing to lower. */
    if (dimensions == ways - 1 && fewcast_embed_exactly(ways, targets, coincident, points)) {
        fewcast_centre_points(ways, dimensions, points);
        return FEWCAST_OK;
    }
    fewcast_arena_mark mark = fewcast_arena_here(arena);
    fewcast_status status =
        place_nearly(method, ways, dimensions, targets, coincident, points, arena, err);
    fewcast_arena_rewind(arena, mark);
    return status;
}

fewcast_status fewcast_turn_onto(size_t ways, size_t dimensions, const double *points,
                                 const double *anchors, double *turned, fewcast_arena *arena,
                                 fewcast_error *err) {
    fewcast_arena_mark mark = fewcast_arena_here(arena);
    double *turn = fewcast_arena_take(arena, dimensions * dimensions, sizeof *turn);
    if (!turn) return fewcast_out_of_memory(err);
    fewcast_dgemm(FEWCAST_AT_B, dimensions, dimensions, ways, points, dimensions, anchors,
                  dimensions, turn, dimensions);
    fewcast_status status = fewcast_nearest_orthogonal(dimensions, turn, arena, err);
    if (status == FEWCAST_OK)
        fewcast_dgemm(FEWCAST_A_B, ways, dimensions, dimensions, points, dimensions, turn,
                      dimensions, turned, dimensions);
    fewcast_arena_rewind(arena, mark);
    return status;
}
