#include "data/synth.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/memory.h"
#include "base/random.h"

enum { MEANS, SCALES, ROWS };
/* These keep every value within float32. */
static const double LARGEST_SEPARATION = 1e6;
static const double LARGEST_SPREAD = 5;

static void set_deviations(const fewcast_synth *synth, double *deviations) {
    double total = 0;
    for (size_t j = 0; j < synth->dimensions; j++) {
        deviations[j] = pow((double)j + 1, -synth->decay);
        total += deviations[j];
    }
    for (size_t j = 0; j < synth->dimensions; j++)
        deviations[j] = sqrt(deviations[j] * synth->dimensions / total);
}

/* The means vary along the same axes as the rows do, as those of real features do. */
static void draw_means(const fewcast_synth *synth, const double *deviations, fewcast_stream stream,
                       double *means) {
    size_t classes = synth->classes;
    size_t width = synth->dimensions;
    double scatter = 0;
    for (size_t j = 0; j < width; j++) {
        double centre = 0;
        for (size_t c = 0; c < classes; c++) {
            means[c * width + j] = deviations[j] * fewcast_stream_normal(&stream);
            centre += means[c * width + j] / (double)classes;
        }
        for (size_t c = 0; c < classes; c++) {
            means[c * width + j] -= centre;
            scatter += means[c * width + j] * means[c * width + j];
        }
    }
    double scale =
        scatter > 0 ? synth->separation * sqrt((double)(classes - 1) / (2 * scatter)) : 0;
    for (size_t i = 0; i < classes * width; i++)
        means[i] *= scale;
}

static void draw_rows(const fewcast_synth *synth, const fewcast_stream *root, const double *means,
                      const double *deviations, fewcast_bank *bank) {
    fewcast_stream scales = fewcast_stream_branch(root, SCALES);
    fewcast_stream rows = fewcast_stream_branch(root, ROWS);
    size_t width = synth->dimensions;
    for (size_t c = 0; c < synth->classes; c++) {
        double scale = exp(synth->spread * fewcast_stream_normal(&scales));
        fewcast_stream stream = fewcast_stream_branch(&rows, c);
        for (size_t row = c * synth->rows; row < (c + 1) * synth->rows; row++) {
            bank->labels[row] = (uint32_t)c;
            for (size_t j = 0; j < width; j++)
                bank->values[row * width + j] =
                    (float)(means[c * width + j] +
                            scale * deviations[j] * fewcast_stream_normal(&stream));
        }
    }
}

static fewcast_bank *allocate_bank(const fewcast_synth *synth) {
    fewcast_bank *bank = fewcast_alloc(1, sizeof *bank);
    if (!bank) return NULL;
    bank->rows = (size_t)synth->classes * synth->rows;
    bank->classes = synth->classes;
    bank->dimensions = synth->dimensions;
    bank->values = fewcast_alloc_aligned(bank->rows, bank->dimensions * sizeof(float));
    bank->labels = fewcast_alloc(bank->rows, sizeof *bank->labels);
    bank->class_names = fewcast_alloc(bank->classes, sizeof *bank->class_names);
    bool complete = bank->values && bank->labels && bank->class_names;
    for (size_t c = 0; complete && c < bank->classes; c++) {
        char name[24];
        (void)snprintf(name, sizeof name, "%zu", c);
        bank->class_names[c] = fewcast_strdup(name);
        complete = bank->class_names[c];
    }
    if (complete) return bank;
    fewcast_bank_free(bank);
    return NULL;
}

fewcast_status fewcast_synth_bank(const fewcast_synth *synth, uint64_t seed, fewcast_bank **out,
                                  fewcast_error *err) {
    *out = NULL;
    if ((uint64_t)synth->classes * synth->rows > INT32_MAX)
        return fewcast_fail(err, FEWCAST_BAD_INPUT,
                            "%u classes of %u rows pass the limit of %d rows", synth->classes,
                            synth->rows, INT32_MAX);
    if (synth->separation > LARGEST_SEPARATION || synth->spread > LARGEST_SPREAD)
        return fewcast_fail(err, FEWCAST_BAD_INPUT,
                            "the separation is at most %.0f, and the spread %.0f",
                            LARGEST_SEPARATION, LARGEST_SPREAD);
    double *deviations = fewcast_alloc(synth->dimensions, sizeof *deviations);
    double *means = fewcast_alloc(synth->classes, synth->dimensions * sizeof *means);
    if (deviations && means) *out = allocate_bank(synth);
    if (*out) {
        fewcast_stream root = fewcast_stream_of_seed(seed);
        set_deviations(synth, deviations);
        draw_means(synth, deviations, fewcast_stream_branch(&root, MEANS), means);
        draw_rows(synth, &root, means, deviations, *out);
    }
    free(deviations);
    free(means);
    return *out ? FEWCAST_OK : fewcast_out_of_memory(err);
}
