#include "data/bank_summary.h"

#include <math.h>
#include <stdlib.h>

#include "base/memory.h"

enum { LANES = 16 };
/* A dimension with this many times the mean range of the others decides distances alone. */
static const double DOMINANT_RATIO = 100;

static double exact_length(const fewcast_bank *bank, const float *row) {
    double sum = 0;
    for (size_t j = 0; j < bank->dimensions; j++) {
        double value = row[j] + (bank->offset ? bank->offset[j] : 0);
        sum += value * value;
    }
    return sqrt(sum);
}

/* Widens each column's range, and returns the row's length. Separate sums let it be vectorised. */
static double take_row(const fewcast_bank *bank, const float *restrict row, float *restrict low,
                       float *restrict high) {
    size_t width = bank->dimensions;
    for (size_t j = 0; j < width; j++) {
        low[j] = row[j] < low[j] ? row[j] : low[j];
        high[j] = row[j] > high[j] ? row[j] : high[j];
    }
    if (bank->offset) return exact_length(bank, row);
    float lanes[LANES] = {0};
    size_t j = 0;
    for (; j + LANES <= width; j += LANES)
        for (size_t lane = 0; lane < LANES; lane++)
            lanes[lane] += row[j + lane] * row[j + lane];
    double sum = 0;
    for (; j < width; j++)
        sum += (double)row[j] * row[j];
    for (size_t lane = 0; lane < LANES; lane++)
        sum += lanes[lane];
    return sum > 1e-30 && sum < INFINITY ? sqrt(sum) : exact_length(bank, row);
}

static void summarise_rows(const fewcast_bank *bank, float *low, float *high,
                           fewcast_bank_summary *out, fewcast_warnings *warnings) {
    size_t first_zero = 0;
    for (size_t j = 0; j < bank->dimensions; j++)
        low[j] = high[j] = bank->values[j];
    for (size_t row = 0; row < bank->rows; row++) {
        double length = take_row(bank, bank->values + row * bank->dimensions, low, high);
        out->shortest = fmin(out->shortest, length);
        out->longest = fmax(out->longest, length);
        if (length == 0 && out->zero_rows++ == 0) first_zero = fewcast_bank_source_row(bank, row);
        out->class_sizes[bank->labels[row]]++;
    }
    if (out->zero_rows > 0)
        fewcast_warn(
            warnings,
            "rows of zeros, which l2 cannot scale: %zu (the first is row %zu, counting from 0)",
            out->zero_rows, first_zero);
}

static void summarise_columns(const fewcast_bank *bank, const float *low, const float *high,
                              fewcast_bank_summary *out, fewcast_warnings *warnings) {
    size_t widest = 0;
    double most = 0;
    double total = 0;
    for (size_t j = 0; j < bank->dimensions; j++) {
        double offset = bank->offset ? bank->offset[j] : 0;
        double range = (double)high[j] - low[j];
        out->minimum = fmin(out->minimum, low[j] + offset);
        out->maximum = fmax(out->maximum, high[j] + offset);
        out->constant_dimensions += range == 0;
        total += range;
        if (range > most) widest = j;
        most = fmax(most, range);
    }
    size_t varying = bank->dimensions - out->constant_dimensions;
    if (varying == 0 && bank->rows > 1) fewcast_warn(warnings, "all rows are the same");
    if (varying > 1 && most * (double)(varying - 1) > DOMINANT_RATIO * (total - most))
        fewcast_warn(
            warnings,
            "dimension %zu (counting from 0) has over %.0f times the range of the others, and "
            "rules every distance; is it an index?",
            widest, DOMINANT_RATIO);
}

static void summarise_classes(const fewcast_bank *bank, fewcast_bank_summary *out,
                              fewcast_warnings *warnings) {
    size_t single = 0;
    for (size_t c = 0; c < bank->classes; c++) {
        if (out->class_sizes[c] < out->class_sizes[out->smallest_class]) out->smallest_class = c;
        if (out->class_sizes[c] > out->class_sizes[out->largest_class]) out->largest_class = c;
        single += out->class_sizes[c] == 1;
    }
    if (bank->classes == 1)
        fewcast_warn(warnings, "there is only one class");
    else if (single == bank->classes)
        fewcast_warn(warnings, "every row has a label of its own; are the labels identifiers?");
    else if (single > 0)
        fewcast_warn(warnings, "classes of a single row: %zu, such as '%s'", single,
                     bank->class_names[out->smallest_class]);
}

fewcast_status fewcast_bank_summarise(const fewcast_bank *bank, fewcast_bank_summary *out,
                                      fewcast_warnings *warnings, fewcast_error *err) {
    *out = (fewcast_bank_summary){.minimum = INFINITY, .maximum = -INFINITY, .shortest = INFINITY};
    out->class_sizes = fewcast_alloc(bank->classes, sizeof *out->class_sizes);
    float *low = fewcast_alloc(bank->dimensions, 2 * sizeof *low);
    if (!low || !out->class_sizes) {
        free(low);
        return fewcast_out_of_memory(err);
    }
    summarise_rows(bank, low, low + bank->dimensions, out, warnings);
    summarise_columns(bank, low, low + bank->dimensions, out, warnings);
    summarise_classes(bank, out, warnings);
    free(low);
    return FEWCAST_OK;
}
