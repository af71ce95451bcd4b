#include "io/content/matrix.h"

#include <assert.h>
#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

/* A column is far from zero at FAR_RATIO times its range: float32 then loses five bits of it. */
enum { HEAD_ROWS = 256, HEAD_VALUES = 1 << 20, FAR_RATIO = 32, MOVE_STEP = 4 << 20 };
static const double SMALLEST_SCALE = 1e-30;

static size_t head_capacity(const fewcast_matrix *matrix) {
    return fewcast_max(4, fewcast_min(HEAD_ROWS, HEAD_VALUES / matrix->dimensions));
}

static fewcast_status check_rows(const fewcast_matrix *matrix, uint64_t rows, fewcast_error *err) {
    if (rows > FEWCAST_MOST_ROWS)
        return fewcast_refuse(err, "%" PRIu64 " rows are more than the limit of %d", rows,
                              FEWCAST_MOST_ROWS);
    char what[96];
    (void)snprintf(what, sizeof what, "%" PRIu64 " %srows of %zu features", rows - matrix->capacity,
                   matrix->capacity ? "more " : "", matrix->dimensions);
    double row_bytes = (double)(matrix->dimensions * sizeof(float) + sizeof(uint32_t));
    return fewcast_check_memory((double)(rows - matrix->capacity) * row_bytes, what, err);
}

fewcast_status fewcast_matrix_start(fewcast_matrix *matrix, uint64_t rows, uint64_t dimensions,
                                    fewcast_error *err) {
    if (dimensions == 0) return fewcast_refuse(err, "the rows have no features");
    if (dimensions > FEWCAST_MOST_DIMENSIONS)
        return fewcast_refuse(err, "%" PRIu64 " features a row are more than the limit of %d",
                              dimensions, FEWCAST_MOST_DIMENSIONS);
    matrix->dimensions = dimensions;
    if (rows == 0) return FEWCAST_OK;
    fewcast_status status = check_rows(matrix, rows, err);
    if (status != FEWCAST_OK) return status;
    matrix->values = fewcast_alloc_aligned(rows, dimensions * sizeof(float));
    if (!matrix->values) return fewcast_out_of_memory(err);
    matrix->capacity = rows;
    return FEWCAST_OK;
}

static fewcast_status make_room(fewcast_matrix *matrix, size_t extra, fewcast_error *err) {
    assert(matrix->dimensions > 0);
    size_t needed = matrix->rows + extra;
    if (needed <= matrix->capacity) return FEWCAST_OK;
    size_t capacity = fewcast_max(needed, fewcast_min(needed + needed / 4, FEWCAST_MOST_ROWS));
    fewcast_status status = check_rows(matrix, capacity, err);
    if (status != FEWCAST_OK) return status;
    float *grown = fewcast_realloc(matrix->values, capacity, matrix->dimensions * sizeof(float));
    if (!grown) return fewcast_out_of_memory(err);
    matrix->values = grown;
    matrix->capacity = capacity;
    return FEWCAST_OK;
}

/* `at` counts from the next row's first value. */
static fewcast_status refuse_value(const fewcast_matrix *matrix, size_t at, double value,
                                   fewcast_error *err) {
    const char *fault = isnan(value) ? "NaN" : isinf(value) ? "infinite" : "too large for float32";
    return fewcast_refuse(err, "the value at row %zu, column %zu (counting from 0) is %s",
                          matrix->rows + at / matrix->dimensions, at % matrix->dimensions, fault);
}

/* Without an early exit, so that the loop is vectorised. */
static fewcast_status check_doubles(const fewcast_matrix *matrix, const double *values,
                                    size_t count, fewcast_error *err) {
    double faults = 0;
    for (size_t i = 0; i < count; i++)
        faults = fabs(values[i]) <= FLT_MAX ? faults : 1;
    for (size_t i = 0; faults > 0 && i < count; i++)
        if (!(fabs(values[i]) <= FLT_MAX)) return refuse_value(matrix, i, values[i], err);
    return FEWCAST_OK;
}

static void narrow(fewcast_matrix *matrix, size_t first, const double *values, size_t rows) {
    size_t width = matrix->dimensions;
    float *out = matrix->values + first * width;
    if (!matrix->offset) {
        for (size_t i = 0; i < rows * width; i++)
            out[i] = (float)values[i];
        return;
    }
    for (size_t i = 0; i < rows * width; i += width)
        for (size_t j = 0; j < width; j++)
            out[i + j] = (float)(values[i + j] - matrix->offset[j]);
}

typedef struct {
    double range, size;
    bool exact; /* float32 holds every value */
} column_summary;

static column_summary summarise_column(const fewcast_matrix *matrix, size_t column) {
    double low = matrix->head[column];
    double high = low;
    bool exact = true;
    for (size_t row = 0; row < matrix->rows; row++) {
        double value = matrix->head[row * matrix->dimensions + column];
        low = value < low ? value : low;
        high = value > high ? value : high;
        exact = exact && (float)value == value;
    }
    return (column_summary){high - low, fmax(-low, high), exact};
}

static fewcast_status choose_offset(fewcast_matrix *matrix, fewcast_error *err) {
    size_t width = matrix->dimensions;
    double mean_range = 0;
    double size = 0;
    for (size_t j = 0; j < width; j++) {
        column_summary column = summarise_column(matrix, j);
        mean_range += column.range / (double)width;
        size = fmax(size, column.size);
    }
    if (size > 0 && size < SMALLEST_SCALE)
        return fewcast_refuse(err, "the values are too small for float32 (%g at most)", size);
    for (size_t j = 0; j < width; j++) {
        double first = matrix->head[j];
        /* The upper bound keeps the differences from overflowing. */
        if (fabs(first) <= FAR_RATIO * mean_range || fabs(first) > 1 / SMALLEST_SCALE) continue;
        column_summary column = summarise_column(matrix, j);
        if (column.exact || mean_range == 0 || fabs(first) <= FAR_RATIO * column.range) continue;
        if (!matrix->offset) matrix->offset = fewcast_alloc(width, sizeof(double));
        if (!matrix->offset) return fewcast_out_of_memory(err);
        /* A short offset adds back exactly, so a converted bank reads as the same bank. */
        double rounded = (float)first;
        matrix->offset[j] =
            fabs(first - rounded) <= fmax(column.range, mean_range) ? rounded : first;
    }
    return FEWCAST_OK;
}

static fewcast_status flush_head(fewcast_matrix *matrix, fewcast_error *err) {
    matrix->offset_chosen = true;
    if (!matrix->head) return FEWCAST_OK;
    fewcast_status status = choose_offset(matrix, err);
    if (status == FEWCAST_OK) narrow(matrix, 0, matrix->head, matrix->rows);
    free(matrix->head);
    matrix->head = NULL;
    return status;
}

fewcast_status fewcast_matrix_add_doubles(fewcast_matrix *matrix, const double *values, size_t rows,
                                          fewcast_error *err) {
    size_t width = matrix->dimensions;
    if (rows == 0) return FEWCAST_OK;
    fewcast_status status = check_doubles(matrix, values, rows * width, err);
    if (status == FEWCAST_OK) status = make_room(matrix, rows, err);
    if (status != FEWCAST_OK) return status;
    size_t held = 0;
    if (!matrix->offset_chosen) {
        size_t capacity = head_capacity(matrix);
        if (!matrix->head) matrix->head = fewcast_realloc(NULL, capacity, width * sizeof(double));
        if (!matrix->head) return fewcast_out_of_memory(err);
        held = fewcast_min(rows, capacity - matrix->rows);
        memcpy(matrix->head + matrix->rows * width, values, held * width * sizeof(double));
        matrix->rows += held;
        if (matrix->rows == capacity) status = flush_head(matrix, err);
    }
    narrow(matrix, matrix->rows, values + held * width, rows - held);
    matrix->rows += rows - held;
    return status;
}

fewcast_status fewcast_matrix_add_floats(fewcast_matrix *matrix, const float *values, size_t rows,
                                         fewcast_error *err) {
    if (rows == 0) return FEWCAST_OK;
    fewcast_status status = flush_head(matrix, err);
    if (status == FEWCAST_OK) status = make_room(matrix, rows, err);
    if (status != FEWCAST_OK) return status;
    size_t width = matrix->dimensions;
    size_t count = rows * width;
    float *out = matrix->values + matrix->rows * width;
    int faulty = 0;
    for (size_t i = 0; i < count; i++) {
        out[i] = values[i];
        faulty |= !(fabsf(values[i]) <= FLT_MAX);
    }
    for (size_t i = 0; faulty && i < count; i++)
        if (!isfinite(values[i])) return refuse_value(matrix, i, values[i], err);
    for (size_t i = 0; matrix->offset && i < count; i++)
        out[i] = (float)(values[i] - matrix->offset[i % width]);
    matrix->rows += rows;
    return FEWCAST_OK;
}

/* realloc does not keep the alignment that BLAS needs for repeatable results. Copying from the end
 * while the old block shrinks avoids holding the values twice. */
static fewcast_status move_to_aligned(fewcast_matrix *matrix, fewcast_error *err) {
    size_t count = matrix->rows * matrix->dimensions;
    float *aligned = fewcast_alloc_aligned(count, sizeof(float));
    if (!aligned) {
        fewcast_status status =
            fewcast_check_memory((double)count * sizeof(float), "moving the rows", err);
        return status != FEWCAST_OK ? status : fewcast_out_of_memory(err);
    }
    while (count > MOVE_STEP) {
        count -= MOVE_STEP;
        memcpy(aligned + count, matrix->values + count, MOVE_STEP * sizeof(float));
        float *shrunk = fewcast_realloc(matrix->values, count, sizeof(float));
        if (shrunk) matrix->values = shrunk;
    }
    memcpy(aligned, matrix->values, count * sizeof(float));
    free(matrix->values);
    matrix->values = aligned;
    return FEWCAST_OK;
}

fewcast_status fewcast_matrix_finish(fewcast_matrix *matrix, fewcast_error *err) {
    if (matrix->rows == 0) return fewcast_refuse(err, "there are no rows of features");
    fewcast_status status = flush_head(matrix, err);
    if (status != FEWCAST_OK || (uintptr_t)matrix->values % FEWCAST_ALIGNMENT == 0) return status;
    return move_to_aligned(matrix, err);
}

void fewcast_matrix_free(fewcast_matrix *matrix) {
    free(matrix->values);
    free(matrix->offset);
    free(matrix->head);
    *matrix = (fewcast_matrix){0};
}
