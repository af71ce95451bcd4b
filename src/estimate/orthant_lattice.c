/* Up to four boundaries: one dimension exactly, and the other three on shifted lattices. */
#include <math.h>

#include "estimate/orthant_rules.h"

enum { FEW = FEWCAST_FEW_BOUNDARIES, HALF_LATTICE = FEWCAST_BATCH / 2 };

/* Half lattices that are more precise than 10,000 plain draws. The integrand is steeper where a
 * boundary meets the line at a shallow angle, and where boundaries pass close to the centre.
 * tests/unit/test_orthant.c measures the margin left. */
static uint64_t halves_needed(double shallowest, double nearest, uint64_t draws) {
    enum { DRAWS = 10000 };
    uint64_t halves = 0;
    if (nearest < 0.5)
        halves = shallowest >= 0.9 ? 1 : shallowest >= 0.7 ? 2 : shallowest >= 0.6 ? 4 : 8;
    else
        halves = shallowest >= (nearest < 1 ? 0.7 : nearest < 1.5 ? 0.6 : 0.5) ? 1 : 2;
    return (halves * draws + DRAWS - 1) / DRAWS;
}

static double within_unit(double value) {
    return value < 0 ? 0 : value > 1 ? 1 : value;
}

/* Puts the boundaries that can be crossed by chance in the lane, and returns how many there are.
 * Spare places repeat the first, which changes no probability. */
static size_t load_lane(const fewcast_small_cell *cell, size_t lane, fewcast_cells *lanes,
                        bool *blocked) {
    size_t kept[FEW] = {0};
    size_t count = 0;
    for (size_t j = 0; j < cell->count; j++) {
        if (cell->covariance[j][j] > 0 && cell->gaps[j] < INFINITY)
            kept[count++] = j;
        else if (!(cell->gaps[j] > 0))
            *blocked = true;
    }
    if (count == 0) return 0;
    for (size_t j = count; j < FEW; j++)
        kept[j] = kept[0];
    for (size_t i = 0; i < FEW; i++) {
        lanes->gaps[i][lane] = cell->gaps[kept[i]];
        for (size_t j = 0; j < FEW; j++)
            lanes->covariances[i][j][lane] = cell->covariance[kept[i]][kept[j]];
    }
    return count;
}

/* Fills all of `limits` but the offsets, which are returned for a spread of 1. */
static void unload_lane(const fewcast_lines *lines, size_t lane, fewcast_few_limits *limits,
                        double offsets[FEW]) {
    size_t ahead = 0;
    for (size_t j = 0, behind = FEW; j < FEW; j++) {
        size_t place = lines->cosines[j][lane] > 0 ? ahead++ : --behind;
        offsets[place] = lines->offsets[j][lane];
        for (size_t axis = 0; axis < FEW - 1; axis++)
            limits->slopes[place][axis] = lines->slopes[j][axis][lane];
    }
    limits->ahead = ahead;
}

static double integrate(fewcast_integrator *integrator, size_t class_index,
                        const fewcast_few_limits *limits, double shallowest, double nearest) {
    /* The weights have a known mean, so a guess at the answer takes most of their noise out. */
    float guess = (float)within_unit(0.65 - 0.4 * nearest);
    uint64_t halves = halves_needed(shallowest, nearest, integrator->draws);
    bool whole = halves > 1;
    size_t count = whole ? FEWCAST_BATCH : HALF_LATTICE;
    uint64_t lattices = (halves + 1) / 2;
    double crossed = 0;
    for (uint64_t index = 0; index < lattices; index++) {
        fewcast_lattice scratch;
        const fewcast_lattice *lattice =
            fewcast_integrator_lattice(integrator, class_index, index, &scratch);
        float weight = lattice->half_weights[0] + (whole ? lattice->half_weights[1] : 0);
        crossed += integrator->kernels->lattice_crossings(limits, lattice, count) +
                   guess * ((float)count - weight);
    }
    return within_unit(1 - crossed / (double)(lattices * count));
}

static void solve_lane(fewcast_integrator *integrator, size_t class_index,
                       const fewcast_lines *lines, size_t lane, size_t count,
                       fewcast_small_cell *cell, size_t spread_count) {
    fewcast_few_limits limits;
    double offsets[FEW];
    unload_lane(lines, lane, &limits, offsets);
    for (size_t s = 0; s < spread_count; s++) {
        double inverse = 1 / cell->spreads[s];
        double nearest = lines->nearest[lane] * inverse;
        for (size_t j = 0; j < FEW; j++)
            limits.offsets[j] = fewcast_narrow_offset(offsets[j] * inverse);
        if (!(fabs(nearest) <= FEWCAST_OUT_OF_REACH))
            cell->probabilities[s] = nearest > 0;
        else if (count == 1)
            cell->probabilities[s] = fewcast_normal_cdf(nearest);
        else
            cell->probabilities[s] =
                integrate(integrator, class_index, &limits, lines->shallowest[lane], nearest);
    }
}

void fewcast_orthant_of_small_cells(fewcast_integrator *integrator, size_t first_class,
                                    fewcast_small_cell *cells, size_t cell_count,
                                    size_t spread_count) {
    fewcast_cells lanes;
    for (size_t i = 0; i < FEW; i++)
        for (size_t lane = 0; lane < FEWCAST_CELLS; lane++) {
            lanes.gaps[i][lane] = 1;
            for (size_t j = 0; j < FEW; j++)
                lanes.covariances[i][j][lane] = 1;
        }
    size_t counts[FEWCAST_CELLS];
    bool blocked[FEWCAST_CELLS] = {0};
    for (size_t lane = 0; lane < cell_count; lane++)
        counts[lane] = load_lane(&cells[lane], lane, &lanes, &blocked[lane]);
    fewcast_lines lines;
    integrator->kernels->aim_lines(&lanes, &lines);
    for (size_t lane = 0; lane < cell_count; lane++) {
        if (counts[lane] > 0 && !blocked[lane]) {
            solve_lane(integrator, first_class + lane, &lines, lane, counts[lane], &cells[lane],
                       spread_count);
            continue;
        }
        for (size_t s = 0; s < spread_count; s++)
            cells[lane].probabilities[s] = !blocked[lane];
    }
}
