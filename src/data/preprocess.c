#include "data/preprocess.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/memory.h"

static bool is_word(const char *text, size_t length, const char *word) {
    return strlen(word) == length && strncasecmp(text, word, length) == 0;
}

static fewcast_status parse_step(const char *text, size_t length, fewcast_step *step,
                                 fewcast_error *err) {
    *step = (fewcast_step){0};
    if (is_word(text, length, "center") || is_word(text, length, "centre")) {
        step->kind = FEWCAST_STEP_CENTER;
    } else if (is_word(text, length, "l2")) {
        step->kind = FEWCAST_STEP_L2;
    } else if (strncasecmp(text, "power=", strlen("power=")) == 0) {
        char *end = NULL;
        step->kind = FEWCAST_STEP_POWER;
        step->power = strtod(text + strlen("power="), &end);
        if (end != text + length || !(step->power > 0) || !isfinite(step->power))
            return fewcast_fail(err, FEWCAST_BAD_INPUT,
                                "'%.*s' needs a number above 0, as in power=0.5", (int)length,
                                text);
    } else {
        return fewcast_fail(err, FEWCAST_BAD_INPUT,
                            "unknown preprocessing step '%.*s': the steps are center, l2 and "
                            "power=B, as in power=0.5,center,l2",
                            (int)length, text);
    }
    return FEWCAST_OK;
}

fewcast_status fewcast_preprocess_parse(const char *text, fewcast_preprocess *out,
                                        fewcast_error *err) {
    static const char separators[] = ", \t";
    *out = (fewcast_preprocess){0};
    if (!text || strcasecmp(text, "none") == 0) return FEWCAST_OK;
    for (text += strspn(text, separators); *text; text += strspn(text, separators)) {
        if (out->count == FEWCAST_MAX_STEPS)
            return fewcast_fail(err, FEWCAST_BAD_INPUT, "preprocessing has at most %d steps",
                                FEWCAST_MAX_STEPS);
        size_t length = strcspn(text, separators);
        fewcast_status status = parse_step(text, length, &out->steps[out->count++], err);
        if (status != FEWCAST_OK) return status;
        text += length;
    }
    return FEWCAST_OK;
}

/* Enough to read the same number back, without the noise of always writing 17. */
static int digits_of(double value) {
    char text[32];
    (void)snprintf(text, sizeof text, "%.15g", value);
    return strtod(text, NULL) == value ? 15 : 17;
}

void fewcast_preprocess_format(const fewcast_preprocess *preprocess, fewcast_text *text) {
    if (preprocess->count == 0) fewcast_text_printf(text, "none");
    for (size_t i = 0; i < preprocess->count; i++) {
        const fewcast_step *step = &preprocess->steps[i];
        if (i > 0) fewcast_text_printf(text, ",");
        if (step->kind == FEWCAST_STEP_POWER)
            fewcast_text_printf(text, "power=%.*g", digits_of(step->power), step->power);
        else
            fewcast_text_printf(text, step->kind == FEWCAST_STEP_L2 ? "l2" : "center");
    }
}

static fewcast_status normalise(double *row, size_t width, size_t file_row, fewcast_error *err) {
    double squares = 0;
    for (size_t j = 0; j < width; j++)
        squares += row[j] * row[j];
    if (squares == 0)
        return fewcast_fail(err, FEWCAST_BAD_INPUT,
                            "row %zu (counting from 0) is all zeros when it reaches l2, so it has "
                            "no direction",
                            file_row);
    double inverse = 1 / sqrt(squares);
    for (size_t j = 0; j < width; j++)
        row[j] *= inverse;
    return FEWCAST_OK;
}

static fewcast_status raise_to(double power, double *row, size_t width, size_t file_row,
                               fewcast_error *err) {
    /* Squares of larger values would overflow further on. */
    const double largest = 1e150;
    for (size_t j = 0; j < width; j++) {
        double raised = power == 0.5 ? sqrt(row[j]) : pow(row[j], power);
        if (!(fabs(raised) < largest))
            return fewcast_fail(err, FEWCAST_BAD_INPUT,
                                "row %zu, column %zu (counting from 0) is %g, which is %s for "
                                "power=%g",
                                file_row, j, row[j],
                                isnan(raised) ? "negative and so not allowed" : "too large", power);
        row[j] = raised;
    }
    return FEWCAST_OK;
}

static fewcast_status apply_steps(const fewcast_preprocess *preprocess, size_t count,
                                  const fewcast_bank *bank, size_t row, double *out,
                                  fewcast_error *err) {
    size_t width = bank->dimensions;
    size_t file_row = fewcast_bank_source_row(bank, row);
    fewcast_bank_row(bank, row, out);
    fewcast_status status = FEWCAST_OK;
    for (size_t i = 0; i < count && status == FEWCAST_OK; i++) {
        const fewcast_step *step = &preprocess->steps[i];
        if (step->kind == FEWCAST_STEP_L2) {
            status = normalise(out, width, file_row, err);
        } else if (step->kind == FEWCAST_STEP_POWER) {
            status = raise_to(step->power, out, width, file_row, err);
        } else if (preprocess->dimensions != width) {
            status = fewcast_fail(err, FEWCAST_BAD_INPUT,
                                  "the features have %zu dimensions, but the mean to centre them "
                                  "on has %zu",
                                  width, preprocess->dimensions);
        } else {
            for (size_t j = 0; j < width; j++)
                out[j] -= step->mean[j];
        }
    }
    return status;
}

fewcast_status fewcast_preprocess_row(const fewcast_preprocess *preprocess,
                                      const fewcast_bank *bank, size_t row, double *out,
                                      fewcast_error *err) {
    return apply_steps(preprocess, preprocess->count, bank, row, out, err);
}

static fewcast_status fit_mean(fewcast_preprocess *preprocess, size_t index,
                               const fewcast_bank *bank, fewcast_error *err) {
    double *mean = fewcast_alloc(bank->dimensions, sizeof *mean);
    double *values = fewcast_alloc(bank->dimensions, sizeof *values);
    free(preprocess->steps[index].mean);
    preprocess->steps[index].mean = mean;
    fewcast_status status = mean && values ? FEWCAST_OK : fewcast_out_of_memory(err);
    for (size_t row = 0; row < bank->rows && status == FEWCAST_OK; row++) {
        status = apply_steps(preprocess, index, bank, row, values, err);
        for (size_t j = 0; j < bank->dimensions; j++)
            mean[j] += values[j];
    }
    for (size_t j = 0; j < bank->dimensions && status == FEWCAST_OK; j++)
        mean[j] /= (double)bank->rows;
    free(values);
    return status;
}

fewcast_status fewcast_preprocess_fit(fewcast_preprocess *preprocess, const fewcast_bank *bank,
                                      fewcast_error *err) {
    preprocess->dimensions = bank->dimensions;
    fewcast_status status = FEWCAST_OK;
    for (size_t i = 0; i < preprocess->count && status == FEWCAST_OK; i++)
        if (preprocess->steps[i].kind == FEWCAST_STEP_CENTER)
            status = fit_mean(preprocess, i, bank, err);
    return status;
}

void fewcast_preprocess_clear(fewcast_preprocess *preprocess) {
    for (size_t i = 0; i < preprocess->count; i++)
        free(preprocess->steps[i].mean);
    *preprocess = (fewcast_preprocess){0};
}
