#include "numerics/orthant_lattice.h"

#include <assert.h>
#include <math.h>

enum { FEW = FEWCAST_FEW_BOUNDARIES, CELLS = FEWCAST_CELLS };

double fewcast_normal_cdf(double x) {
    return erfc(-x * M_SQRT1_2) / 2;
}

/* How many half lattices are more precise than 10,000 plain draws. The integrand is steeper where a
 * boundary meets the line at a shallow angle, and where boundaries pass close to the centre.
 * tests/unit/test_orthant.c measures the margin left. Past one half, lattices are whole. */
static uint64_t halves_needed(double shallowest, double nearest, uint64_t draws) {
    enum { DRAWS = 10000 };
    static const uint8_t table[4][5] = {
        {8, 8, 4, 2, 1}, {2, 2, 2, 1, 1}, {2, 2, 1, 1, 1}, {2, 1, 1, 1, 1}};
    int far = (nearest >= 0.5) + (nearest >= 1) + (nearest >= 1.5);
    int steep =
        (shallowest >= 0.5) + (shallowest >= 0.6) + (shallowest >= 0.7) + (shallowest >= 0.9);
    uint64_t halves = (table[far][steep] * draws + DRAWS - 1) / DRAWS;
    return halves + (halves > 1 && halves % 2 == 1);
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

/* Sets `halves`, and returns the lanes that need any; the others get their probabilities. */
static unsigned size_lanes(const fewcast_integrator *integrator,
                           const fewcast_line_request *request, const double *nearest,
                           uint64_t *halves, double *probabilities) {
    unsigned lanes = 0;
    for (unsigned l = 0; l < CELLS; l++) {
        if (!(request->lanes >> l & 1U)) continue;
        if (!(fabs(nearest[l]) <= FEWCAST_FARTHEST_BOUNDARY)) {
            probabilities[l] = nearest[l] > 0;
        } else if (request->boundaries[l] == 1) {
            probabilities[l] = fewcast_normal_cdf(nearest[l]);
        } else {
            halves[l] = halves_needed(request->lines->shallowest[l], nearest[l], integrator->draws);
            lanes |= 1U << l;
        }
    }
    return lanes;
}

/* Lanes of one class lie together, and share its lattice. */
static void find_lattices(fewcast_integrator *integrator, const size_t *classes, uint64_t index,
                          fewcast_lattice *scratch, fewcast_line_points *points) {
    const fewcast_lattice *lattice = NULL;
    size_t class_index = SIZE_MAX;
    for (unsigned left = points->lanes; left; left &= left - 1) {
        int l = __builtin_ctz(left);
        if (classes[l] != class_index)
            lattice = fewcast_integrator_lattice(integrator, classes[l], index, &scratch[l]);
        class_index = classes[l];
        points->lattices[l] = lattice;
    }
}

void fewcast_orthant_of_lines(fewcast_integrator *integrator, const fewcast_line_request *request,
                              double probabilities[FEWCAST_CELLS]) {
    const fewcast_lines *lines = request->lines;
    fewcast_line_points points;
    double nearest[CELLS];
    double guesses[CELLS];
#pragma omp simd
    for (size_t l = 0; l < CELLS; l++) {
        double inverse = 1 / request->spreads[l];
        nearest[l] = lines->nearest[l] * inverse;
        /* A control variate: the weights' mean is known, so a rough guess removes their noise. */
        guesses[l] = within_unit(0.65 - 0.4 * nearest[l]);
        for (size_t j = 0; j < FEW; j++)
            points.offsets[j][l] = (float)(lines->offsets[j][l] * inverse);
    }
    uint64_t halves[CELLS];
    unsigned sampled = points.lanes =
        size_lanes(integrator, request, nearest, halves, probabilities);
    double crossed[CELLS] = {0};
    fewcast_lattice scratch[CELLS];
    for (uint64_t half = 0; points.lanes; half++) {
        points.half = half % 2;
        if (points.half == 0)
            find_lattices(integrator, request->classes, half / 2, scratch, &points);
        float sums[CELLS];
        integrator->kernels->lattice_crossings(lines, &points, sums);
        for (unsigned left = points.lanes; left; left &= left - 1) {
            unsigned l = (unsigned)__builtin_ctz(left);
            crossed[l] += sums[l] - guesses[l] * points.lattices[l]->half_weights[points.half];
            points.lanes ^= (unsigned)(half + 1 == halves[l]) << l;
        }
    }
    for (; sampled; sampled &= sampled - 1) {
        int l = __builtin_ctz(sampled);
        double count = (double)(int64_t)halves[l] * FEWCAST_HALF_LATTICE;
        probabilities[l] = within_unit(1 - guesses[l] - crossed[l] / count);
    }
}

void fewcast_orthant_of_small_cells(fewcast_integrator *integrator, size_t first_class,
                                    fewcast_small_cell *cells, size_t cell_count,
                                    size_t spread_count) {
    assert(cell_count <= CELLS && spread_count <= FEWCAST_MAX_SPREADS);
    fewcast_cells lanes;
    for (size_t i = 0; i < FEW; i++)
        for (size_t lane = 0; lane < FEWCAST_CELLS; lane++) {
            lanes.gaps[i][lane] = 1;
            for (size_t j = 0; j < FEW; j++)
                lanes.covariances[i][j][lane] = 1;
        }
    fewcast_lines lines;
    fewcast_line_request request = {.lines = &lines};
    double probabilities[CELLS];
    for (unsigned lane = 0; lane < cell_count; lane++) {
        bool blocked = false;
        request.classes[lane] = first_class + lane;
        request.boundaries[lane] = load_lane(&cells[lane], lane, &lanes, &blocked);
        request.lanes |= (unsigned)(request.boundaries[lane] > 0 && !blocked) << lane;
        probabilities[lane] = !blocked;
    }
    integrator->kernels->aim_lines(&lanes, &lines);
    for (size_t s = 0; s < spread_count; s++) {
        for (size_t lane = 0; lane < cell_count; lane++)
            request.spreads[lane] = cells[lane].spreads[s];
        fewcast_orthant_of_lines(integrator, &request, probabilities);
        for (size_t lane = 0; lane < cell_count; lane++)
            cells[lane].probabilities[s] = probabilities[lane];
    }
}
