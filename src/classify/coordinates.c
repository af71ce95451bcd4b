#include "classify/coordinates.h"

#include <math.h>
#include <string.h>

#include "kernels/linalg.h"
#include "kernels/symmetric.h"

/* Sets `factor` and `offsets`, before the factoring. Returns the largest squared norm. */
static double products_about_first(const fewcast_training *training, const float *gram,
                                   const uint32_t *places, size_t stride,
                                   fewcast_coordinates *out) {
    size_t order = training->shots.count - 1;
    const float *first = gram + places[0] * stride;
    double corner = first[places[0]];
    double largest = corner;
    places++;
    for (size_t i = 0; i < order; i++) {
        const float *row = gram + places[i] * stride;
        out->offsets[i] = first[places[i]] - corner;
        for (size_t j = 0; j <= i; j++)
            out->factor[i * order + j] =
                row[places[j]] - corner - out->offsets[i] - out->offsets[j];
        largest = row[places[i]] > largest ? row[places[i]] : largest;
    }
    return largest;
}

/* NaN when out of memory. */
static double load_products(const fewcast_training *training, fewcast_coordinates *out) {
    const fewcast_fit_request *request = training->request;
    if (request->gram)
        return products_about_first(training, request->gram, training->places,
                                    request->set->start[training->ways], out);
    const fewcast_row_list *shots = &training->shots;
    size_t count = shots->count;
    fewcast_arena_mark mark = fewcast_arena_here(training->arena);
    float *gram = fewcast_arena_take(training->arena, count * count, sizeof *gram);
    uint32_t *places = fewcast_arena_take(training->arena, count, sizeof *places);
    if (!gram || !places) return NAN;
    const fewcast_rows rows = {shots->vectors.values, shots->vectors.dimensions, shots->rows,
                               count};
    fewcast_products_both_ways(&rows, &rows, gram, count, gram, count);
    for (uint32_t i = 0; i < count; i++)
        places[i] = i;
    double largest = products_about_first(training, gram, places, count, out);
    fewcast_arena_rewind(training->arena, mark);
    return largest;
}

/* Leaves `factor` NULL where single precision does not tell the shots apart, as with duplicates. */
static fewcast_status from_products(const fewcast_training *training, fewcast_coordinates *out,
                                    fewcast_error *err) {
    size_t count = training->shots.count;
    size_t order = count - 1;
    fewcast_arena_mark mark = fewcast_arena_here(training->arena);
    out->factor = fewcast_arena_take(training->arena, order * (order + 2), sizeof(double));
    if (!out->factor) return fewcast_out_of_memory(err);
    out->offsets = out->factor + order * order;
    out->mean = out->offsets + order;
    double largest = load_products(training, out);
    if (isnan(largest)) return fewcast_out_of_memory(err);
    /* Products near the least normal float have lost digits, whatever their proportions. */
    if (!fewcast_cholesky(order, out->factor, FEWCAST_SINGLE_RESOLUTION * largest + 1e-30)) {
        fewcast_arena_rewind(training->arena, mark);
        *out = (fewcast_coordinates){0};
        return FEWCAST_OK;
    }
    if (!fewcast_design_init(&out->design, count, order, training->arena))
        return fewcast_out_of_memory(err);
    double unit = 1 / training->shots.vectors.scale;
    memset(out->mean, 0, order * sizeof(double));
    for (size_t i = 0; i < order; i++)
        training->kernels->add_scaled(unit / (double)count, out->factor + i * order, i + 1,
                                      out->mean);
    for (size_t i = 0; i < count; i++) {
        double *point = fewcast_design_point(&out->design, i);
        for (size_t j = 0; j < order; j++)
            point[j] = -out->mean[j];
        if (i > 0) training->kernels->add_scaled(unit, out->factor + (i - 1) * order, i, point);
    }
    return FEWCAST_OK;
}

static bool find_origin(const fewcast_training *training, fewcast_coordinates *out) {
    const fewcast_row_list *shots = &training->shots;
    size_t width = shots->vectors.dimensions;
    out->origin = fewcast_arena_take_zeroed(training->arena, width, sizeof(double));
    if (!out->origin) return false;
    for (size_t i = 0; i < shots->count; i++)
        training->kernels->add_widened(fewcast_listed_row(shots, i), width, out->origin);
    for (size_t j = 0; j < width; j++)
        out->origin[j] /= (double)shots->count;
    return true;
}

static fewcast_status on_own_axes(const fewcast_training *training, fewcast_coordinates *out,
                                  fewcast_error *err) {
    const fewcast_row_list *shots = &training->shots;
    size_t width = shots->vectors.dimensions;
    if (!fewcast_design_init(&out->design, shots->count, width, training->arena))
        return fewcast_out_of_memory(err);
    double unit = 1 / shots->vectors.scale;
    for (size_t i = 0; i < shots->count; i++) {
        const float *row = fewcast_listed_row(shots, i);
        double *point = fewcast_design_point(&out->design, i);
        for (size_t j = 0; j < width; j++)
            point[j] = (row[j] - out->origin[j]) * unit;
    }
    return FEWCAST_OK;
}

/* With X X' = V' L V, the rows of L^-1/2 V X are an orthonormal basis. */
static fewcast_status on_principal_axes(const fewcast_training *training, fewcast_coordinates *out,
                                        fewcast_error *err) {
    fewcast_arena *arena = training->arena;
    size_t count = training->shots.count;
    size_t width = training->shots.vectors.dimensions;
    double *rows = fewcast_arena_take(arena, count * width, sizeof *rows);
    double *axes = fewcast_arena_take(arena, count * count, sizeof *axes);
    double *values = fewcast_arena_take(arena, count, sizeof *values);
    if (!rows || !axes || !values) return fewcast_out_of_memory(err);
    fewcast_widen_rows(&training->shots, out->origin, rows);
    fewcast_dgemm(FEWCAST_A_BT, count, count, width, rows, width, rows, width, axes, count);
    fewcast_status status = fewcast_eigen(count, axes, values, arena, err);
    if (status != FEWCAST_OK) return status;
    size_t rank = 0;
    while (rank < count && values[rank] > FEWCAST_DOUBLE_ROUNDING * values[0])
        rank++;
    out->basis = fewcast_arena_take(arena, rank * width, sizeof(double));
    if (!out->basis || !fewcast_design_init(&out->design, count, rank, arena))
        return fewcast_out_of_memory(err);
    for (size_t j = 0; j < rank; j++) {
        double length = sqrt(values[j]);
        for (size_t i = 0; i < count; i++) {
            fewcast_design_point(&out->design, i)[j] =
                axes[j * count + i] * length / training->shots.vectors.scale;
            axes[j * count + i] /= length;
        }
    }
    fewcast_dgemm(FEWCAST_A_B, rank, width, count, axes, count, rows, width, out->basis, width);
    return FEWCAST_OK;
}

fewcast_status fewcast_find_coordinates(fewcast_training *training, fewcast_error *err) {
    if (training->coordinates) return FEWCAST_OK;
    fewcast_coordinates *out = fewcast_arena_take_zeroed(training->arena, 1, sizeof *out);
    if (!out) return fewcast_out_of_memory(err);
    training->coordinates = out;
    size_t count = training->shots.count;
    size_t width = training->shots.vectors.dimensions;
    fewcast_status status = count <= width ? from_products(training, out, err) : FEWCAST_OK;
    if (status != FEWCAST_OK || out->factor) return status;
    if (!find_origin(training, out)) return fewcast_out_of_memory(err);
    return 2 * count <= width ? on_principal_axes(training, out, err)
                              : on_own_axes(training, out, err);
}

/* A row's coordinates are L^-1 times its products with the shots, all about the first shot. */
static void weigh_shots(const fewcast_training *training, fewcast_linear *out, double *scaled) {
    const fewcast_coordinates *coordinates = training->coordinates;
    size_t count = training->shots.count;
    fewcast_solve_upper(count - 1, coordinates->factor, scaled + 1, training->ways, count);
    for (size_t c = 0; c < training->ways; c++) {
        double *row = scaled + c * count;
        row[0] = 0;
        for (size_t i = 1; i < count; i++)
            row[0] -= row[i];
        out->intercepts[c] -= training->kernels->dot(row + 1, coordinates->offsets, count - 1);
    }
    out->of_shots = scaled;
}

fewcast_status fewcast_linear_from_coordinates(const fewcast_training *training,
                                               const double *weights, fewcast_linear *out,
                                               fewcast_error *err) {
    const fewcast_coordinates *coordinates = training->coordinates;
    size_t ways = training->ways;
    size_t columns = coordinates->design.columns;
    size_t width = training->shots.vectors.dimensions;
    double *scaled = fewcast_arena_take(training->arena, ways * (columns + 1), sizeof *scaled);
    if (!scaled) return fewcast_out_of_memory(err);
    *out = (fewcast_linear){
        .training = training, .origin = coordinates->origin, .intercepts = scaled + ways * columns};
    double unit = 1 / training->shots.vectors.scale;
    for (size_t c = 0; c < ways; c++) {
        const double *row = weights + c * coordinates->design.stride;
        for (size_t j = 1; j < columns; j++)
            scaled[c * columns + j] = row[j] * unit;
        out->intercepts[c] = row[0];
        if (coordinates->factor)
            out->intercepts[c] -= training->kernels->dot(row + 1, coordinates->mean, columns - 1);
    }
    if (coordinates->factor) {
        weigh_shots(training, out, scaled);
        return FEWCAST_OK;
    }
    double *of_axes = fewcast_arena_take_zeroed(training->arena, ways * width, sizeof *of_axes);
    if (!of_axes) return fewcast_out_of_memory(err);
    out->of_axes = of_axes;
    if (coordinates->basis)
        fewcast_dgemm(FEWCAST_A_B, ways, width, columns - 1, scaled + 1, columns,
                      coordinates->basis, width, of_axes, width);
    else
        for (size_t c = 0; c < ways; c++)
            memcpy(of_axes + c * width, scaled + c * columns + 1, width * sizeof *of_axes);
    return FEWCAST_OK;
}
