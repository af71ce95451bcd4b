#include "numerics/orthant.h"

#include <assert.h>
#include <math.h>
#include <string.h>

#include "kernels/linalg.h"

/* Many boundaries, about the line. The other dimensions get plain draws. */
typedef struct {
    size_t count, dimensions;
    size_t ahead;      /* the first limits bound the line ahead, the others behind */
    float *slopes;     /* count x dimensions */
    double *distances; /* each boundary's distance in deviations, for a spread of 1 */
    double *cosines;   /* with the line, unsigned */
    bool blocked;      /* a boundary without variance is already crossed */
} line_form;

static void add_multiple(float factor, const float *restrict row, size_t count,
                         float *restrict sum) {
    for (size_t t = 0; t < count; t++)
        sum[t] += factor * row[t];
}

/* Writes the unit normals and distances of the boundaries that the widest spread can cross. */
static void standardise(const fewcast_boundaries *boundaries, double widest, float *units,
                        double *distances, line_form *form) {
    size_t dimensions = boundaries->dimensions;
    for (size_t j = 0; j < boundaries->count; j++) {
        const double *normal = boundaries->normals + j * dimensions;
        double variance = fewcast_squared_length(normal, dimensions);
        if (!(variance > 0)) {
            form->blocked = form->blocked || !(boundaries->gaps[j] > 0);
            continue;
        }
        double inverse = 1 / sqrt(variance);
        distances[form->count] = boundaries->gaps[j] * inverse;
        if (distances[form->count] > FEWCAST_FARTHEST_BOUNDARY * widest) continue;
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
            if (signs[j] * fewcast_sdot(units + j * dimensions, line, dimensions) > 0.9F) continue;
            signs[j] = -signs[j];
            add_multiple(2 * signs[j], units + j * dimensions, dimensions, line);
            flipped = true;
        }
    }
    float inverse = 1 / sqrtf(fewcast_sdot(line, line, dimensions));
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
        .distances = fewcast_arena_take(arena, most, sizeof(double)),
        .cosines = fewcast_arena_take(arena, most, sizeof(double)),
    };
    float *units = fewcast_arena_take(arena, most * dimensions, sizeof *units);
    double *distances = fewcast_arena_take(arena, most, sizeof *distances);
    float *signs = fewcast_arena_take(arena, most, sizeof *signs);
    float *line = fewcast_arena_take(arena, dimensions, sizeof *line);
    if (!form->slopes || !form->distances || !form->cosines || !units || !distances || !signs ||
        !line)
        return false;
    standardise(boundaries, widest, units, distances, form);
    if (form->count == 0) return true;
    aim_line(units, form->count, dimensions, signs, line);

    for (size_t j = 0, behind = form->count; j < form->count; j++) {
        const float *unit = units + j * dimensions;
        float cosine = fewcast_sdot(unit, line, dimensions);
        size_t place = cosine > 0 ? form->ahead++ : --behind;
        form->distances[place] = distances[j];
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
} spread_sums;

typedef struct {
    fewcast_integrator *integrator;
    size_t class_index;
    const line_form *form;
    float *normals, *drifts;
    spread_sums of_spread[FEWCAST_MAX_SPREADS];
    size_t spread_count;
    uint64_t batches[2];
} sampling;

static void draw_half(sampling *state, size_t half) {
    const line_form *form = state->form;
    for (;; state->batches[half]++) {
        const float *normals = NULL;
        for (size_t s = 0; s < state->spread_count; s++) {
            spread_sums *sums = &state->of_spread[s];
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
        nearest = fmin(nearest, fabs(form->distances[j]));
    double matters = nearest * nearest + 4 * spread * spread;
    double least = INFINITY;
    for (size_t j = 0; j < form->count; j++) {
        double squared = form->distances[j] * form->distances[j];
        double cosine = form->cosines[j] * form->cosines[j];
        if (squared <= matters) least = fmin(least, squared * cosine / (2 - cosine));
    }
    return 2 * fewcast_normal_cdf(-sqrt(least) / spread);
}

static void size_halves(uint64_t draws, double rare_ratio, spread_sums *sums) {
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
        state->of_spread[s].wanted[0] = draws / FIRST_SHARE + 1;
        state->of_spread[s].wanted[1] = draws > FEWCAST_BATCH ? draws / FIRST_SHARE : 0;
    }
    draw_half(state, 0);
    draw_half(state, 1);
    if (draws <= 2 * (uint64_t)FEWCAST_BATCH) return;
    for (size_t s = 0; s < state->spread_count; s++)
        size_halves(draws, rare_variance_ratio(state->form, spreads[s]), &state->of_spread[s]);
    draw_half(state, 0);
    draw_half(state, 1);
}

static double probability_of(const spread_sums *sums) {
    double crossed = sums->sums[0][0] / (double)sums->made[0];
    if (sums->made[1] > 0) crossed = (crossed + sums->sums[1][0] / (double)sums->made[1]) / 2;
    return 1 - crossed;
}

/* An offset within single precision's range; a boundary this far out is as good as infinite. */
static float narrow_offset(double offset) {
    const double far = 1e9;
    return (float)(offset > far ? far : offset < -far ? -far : offset);
}

/* Spreads are positive. */
static fewcast_status orthant_by_draws(fewcast_integrator *integrator, size_t class_index,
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
        state.of_spread[s].offsets = offsets + s * form.count;
        for (size_t j = 0; j < form.count; j++)
            state.of_spread[s].offsets[j] =
                narrow_offset(form.distances[j] / (form.cosines[j] * spreads[s]));
    }
    sample(&state, spreads);
    for (size_t s = 0; s < spread_count; s++)
        probabilities[s] = probability_of(&state.of_spread[s]);
    return FEWCAST_OK;
}

static void orthant_of_few(fewcast_integrator *integrator, size_t class_index,
                           const fewcast_boundaries *boundaries, const double *spreads,
                           size_t spread_count, double *probabilities) {
    size_t dimensions = boundaries->dimensions;
    fewcast_small_cell cell = {.count = boundaries->count, .spreads = spreads};
    fewcast_dgemm(FEWCAST_A_BT, cell.count, cell.count, dimensions, boundaries->normals, dimensions,
                  boundaries->normals, dimensions, cell.covariance[0], FEWCAST_FEW_BOUNDARIES);
    memcpy(cell.gaps, boundaries->gaps, cell.count * sizeof(double));
    fewcast_orthant_of_small_cells(integrator, class_index, &cell, 1, spread_count);
    memcpy(probabilities, cell.probabilities, spread_count * sizeof(double));
}

fewcast_status fewcast_orthant(fewcast_integrator *integrator, size_t class_index,
                               const fewcast_boundaries *boundaries, const double *spreads,
                               size_t spread_count, double *probabilities, fewcast_arena *arena,
                               fewcast_error *err) {
    assert(spread_count <= FEWCAST_MAX_SPREADS);
    if (boundaries->count <= FEWCAST_FEW_BOUNDARIES) {
        orthant_of_few(integrator, class_index, boundaries, spreads, spread_count, probabilities);
        return FEWCAST_OK;
    }
    double positive[FEWCAST_MAX_SPREADS] = {0};
    double found[FEWCAST_MAX_SPREADS] = {0};
    size_t positive_count = 0;
    for (size_t s = 0; s < spread_count; s++)
        if (spreads[s] > 0) positive[positive_count++] = spreads[s];
    fewcast_arena_mark mark = fewcast_arena_here(arena);
    fewcast_status status = FEWCAST_OK;
    if (positive_count > 0)
        status = orthant_by_draws(integrator, class_index, boundaries, positive, positive_count,
                                  found, arena, err);
    fewcast_arena_rewind(arena, mark);
    bool inside = true;
    for (size_t j = 0; j < boundaries->count && positive_count < spread_count; j++)
        inside = inside && boundaries->gaps[j] > 0;
    for (size_t s = 0, next = 0; s < spread_count; s++)
        probabilities[s] = spreads[s] > 0 ? found[next++] : inside;
    return status;
}
