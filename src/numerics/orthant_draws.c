/* Any number of boundaries: one dimension exactly, and the others by plain draws. */
#include <math.h>
#include <string.h>

#include "kernels/linalg.h"
#include "numerics/orthant_rules.h"

typedef struct {
    size_t count, dimensions;
    size_t ahead;    /* the first limits bound the line ahead, the others behind */
    float *slopes;   /* count x dimensions */
    double *reaches; /* each boundary's distance in deviations, for a spread of 1 */
    double *cosines; /* with the line, unsigned */
    bool blocked;    /* a boundary without variance is already crossed */
} line_form;

static float dot(const float *a, const float *b, size_t count) {
    float sum = 0;
#pragma omp simd reduction(+ : sum)
    for (size_t t = 0; t < count; t++)
        sum += a[t] * b[t];
    return sum;
}

static void add_multiple(float factor, const float *restrict row, size_t count,
                         float *restrict sum) {
    for (size_t t = 0; t < count; t++)
        sum[t] += factor * row[t];
}

/* Writes the unit normals and reaches of the boundaries that the widest spread can cross. */
static void standardise(const fewcast_boundaries *boundaries, double widest, float *units,
                        double *reaches, line_form *form) {
    size_t dimensions = boundaries->dimensions;
    for (size_t j = 0; j < boundaries->count; j++) {
        const double *normal = boundaries->normals + j * dimensions;
        double variance = 0;
#pragma omp simd reduction(+ : variance)
        for (size_t t = 0; t < dimensions; t++)
            variance += normal[t] * normal[t];
        if (!(variance > 0)) {
            form->blocked = form->blocked || !(boundaries->gaps[j] > 0);
            continue;
        }
        double inverse = 1 / sqrt(variance);
        reaches[form->count] = boundaries->gaps[j] * inverse;
        if (reaches[form->count] > FEWCAST_OUT_OF_REACH * widest) continue;
        float *unit = units + form->count++ * dimensions;
        for (size_t t = 0; t < dimensions; t++)
            unit[t] = (float)(normal[t] * inverse);
    }
}

/* Writes the unit direction of the line. */
static void aim_line(const float *units, size_t count, size_t dimensions, float *signs,
                     float *line) {
    enum { MOST_PASSES = 50 };
    memset(line, 0, dimensions * sizeof *line);
    for (size_t j = 0; j < count; j++) {
        signs[j] = 1;
        add_multiple(1, units + j * dimensions, dimensions, line);
    }
    bool flipped = true;
    for (int pass = 0; pass < MOST_PASSES && flipped; pass++) {
        flipped = false;
        for (size_t j = 0; j < count; j++) {
            if (signs[j] * dot(units + j * dimensions, line, dimensions) > 0.9F) continue;
            signs[j] = -signs[j];
            add_multiple(2 * signs[j], units + j * dimensions, dimensions, line);
            flipped = true;
        }
    }
    float inverse = 1 / sqrtf(dot(line, line, dimensions));
    for (size_t t = 0; t < dimensions; t++)
        line[t] *= inverse;
}

static bool form_line(const fewcast_boundaries *boundaries, double widest, fewcast_arena *arena,
                      line_form *form) {
    size_t most = boundaries->count;
    size_t dimensions = boundaries->dimensions;
    *form = (line_form){
        .dimensions = dimensions,
        .slopes = fewcast_arena_take(arena, most * dimensions, sizeof(float)),
        .reaches = fewcast_arena_take(arena, most, sizeof(double)),
        .cosines = fewcast_arena_take(arena, most, sizeof(double)),
    };
    float *units = fewcast_arena_take(arena, most * dimensions, sizeof *units);
    double *reaches = fewcast_arena_take(arena, most, sizeof *reaches);
    float *signs = fewcast_arena_take(arena, most, sizeof *signs);
    float *line = fewcast_arena_take(arena, dimensions, sizeof *line);
    if (!form->slopes || !form->reaches || !form->cosines || !units || !reaches || !signs || !line)
        return false;
    standardise(boundaries, widest, units, reaches, form);
    if (form->count == 0) return true;
    aim_line(units, form->count, dimensions, signs, line);

    for (size_t j = 0, behind = form->count; j < form->count; j++) {
        const float *unit = units + j * dimensions;
        float cosine = dot(unit, line, dimensions);
        size_t place = cosine > 0 ? form->ahead++ : --behind;
        form->reaches[place] = reaches[j];
        form->cosines[place] = fmaxf(fabsf(cosine), 1e-6F);
        float inverse = 1 / (float)form->cosines[place];
        float *slopes = form->slopes + place * dimensions;
        for (size_t t = 0; t < dimensions; t++)
            slopes[t] = (unit[t] - cosine * line[t]) * inverse;
    }
    return true;
}

/* The draws come in two halves, even and odd batches. Each half's size is set by the first draws
 * of the other, never by its own, so that both means stay exactly unbiased. */
typedef struct {
    float *offsets;
    uint64_t wanted[2], made[2];
    double sums[2][2]; /* of each half: the probabilities, and their squares */
} tally;

typedef struct {
    fewcast_integrator *integrator;
    size_t class_index;
    const line_form *form;
    float *normals, *drifts;
    tally tallies[FEWCAST_MAX_SPREADS];
    size_t spread_count;
    uint64_t batches[2];
} sampling;

static void draw_half(sampling *state, size_t half) {
    const line_form *form = state->form;
    for (;; state->batches[half]++) {
        const float *normals = NULL;
        for (size_t s = 0; s < state->spread_count; s++) {
            tally *sums = &state->tallies[s];
            if (sums->made[half] >= sums->wanted[half]) continue;
            if (!normals) {
                normals = fewcast_integrator_normals(state->integrator, state->class_index,
                                                     2 * state->batches[half] + half,
                                                     form->dimensions, state->normals);
                fewcast_sgemm(FEWCAST_A_B, form->count, FEWCAST_BATCH, form->dimensions,
                              form->slopes, form->dimensions, normals, FEWCAST_BATCH, state->drifts,
                              FEWCAST_BATCH);
            }
            state->integrator->kernels->drawn_crossings(sums->offsets, state->drifts, form->count,
                                                        form->ahead, sums->sums[half]);
            sums->made[half] += FEWCAST_BATCH;
        }
        if (!normals) return;
    }
}

/* A draw's variance over a plain draw's, when errors are too rare for the first draws to tell.
 * For one boundary it is at most the chance that two points of a line both cross, given one does;
 * the worst of the boundaries that matter stands for all. */
static double rare_variance_ratio(const line_form *form, double spread) {
    double nearest = INFINITY;
    for (size_t j = 0; j < form->count; j++)
        nearest = fmin(nearest, fabs(form->reaches[j]));
    double matters = nearest * nearest + 4 * spread * spread;
    double least = INFINITY;
    for (size_t j = 0; j < form->count; j++) {
        double reach = form->reaches[j] * form->reaches[j];
        double cosine = form->cosines[j] * form->cosines[j];
        if (reach <= matters) least = fmin(least, reach * cosine / (2 - cosine));
    }
    return 2 * fewcast_normal_cdf(-sqrt(least) / spread);
}

static void size_halves(uint64_t draws, double rare_ratio, tally *sums) {
    const double caution = 1.4;
    const double rare_weight = 2;
    uint64_t wanted[2];
    for (size_t half = 0; half < 2; half++) {
        const double *other = sums->sums[1 - half];
        double mean = other[0] / (double)sums->made[1 - half];
        double ratio = (other[1] - other[0] * mean + rare_weight * rare_ratio) /
                       (other[0] * (1 - mean) + rare_weight);
        wanted[half] = (uint64_t)ceil(fmin(1, fmax(caution * ratio, 0)) * (double)draws / 2);
    }
    memcpy(sums->wanted, wanted, sizeof wanted);
}

static void sample(sampling *state, const double *spreads) {
    enum { FIRST_SHARE = 32 };
    uint64_t draws = state->integrator->draws;
    for (size_t s = 0; s < state->spread_count; s++) {
        state->tallies[s].wanted[0] = draws / FIRST_SHARE + 1;
        state->tallies[s].wanted[1] = draws > FEWCAST_BATCH ? draws / FIRST_SHARE : 0;
    }
    draw_half(state, 0);
    draw_half(state, 1);
    if (draws <= 2 * (uint64_t)FEWCAST_BATCH) return;
    for (size_t s = 0; s < state->spread_count; s++)
        size_halves(draws, rare_variance_ratio(state->form, spreads[s]), &state->tallies[s]);
    draw_half(state, 0);
    draw_half(state, 1);
}

static double probability_of(const tally *sums) {
    double crossed = sums->sums[0][0] / (double)sums->made[0];
    if (sums->made[1] > 0) crossed = (crossed + sums->sums[1][0] / (double)sums->made[1]) / 2;
    return 1 - crossed;
}

fewcast_status fewcast_orthant_by_draws(fewcast_integrator *integrator, size_t class_index,
                                        const fewcast_boundaries *boundaries, const double *spreads,
                                        size_t spread_count, double *probabilities,
                                        fewcast_arena *arena, fewcast_error *err) {
    double widest = 0;
    for (size_t s = 0; s < spread_count; s++)
        widest = fmax(widest, spreads[s]);
    line_form form;
    if (!form_line(boundaries, widest, arena, &form)) return fewcast_out_of_memory(err);
    if (form.blocked || form.count == 0) {
        for (size_t s = 0; s < spread_count; s++)
            probabilities[s] = !form.blocked;
        return FEWCAST_OK;
    }
    sampling state = {
        .integrator = integrator,
        .class_index = class_index,
        .form = &form,
        .normals = fewcast_arena_take(arena, form.dimensions * FEWCAST_BATCH, sizeof(float)),
        .drifts = fewcast_arena_take(arena, form.count * FEWCAST_BATCH, sizeof(float)),
        .spread_count = spread_count,
    };
    float *offsets = fewcast_arena_take(arena, spread_count * form.count, sizeof *offsets);
    if (!state.normals || !state.drifts || !offsets) return fewcast_out_of_memory(err);
    for (size_t s = 0; s < spread_count; s++) {
        state.tallies[s].offsets = offsets + s * form.count;
        for (size_t j = 0; j < form.count; j++)
            state.tallies[s].offsets[j] =
                fewcast_narrow_offset(form.reaches[j] / (form.cosines[j] * spreads[s]));
    }
    sample(&state, spreads);
    for (size_t s = 0; s < spread_count; s++)
        probabilities[s] = probability_of(&state.tallies[s]);
    return FEWCAST_OK;
}
