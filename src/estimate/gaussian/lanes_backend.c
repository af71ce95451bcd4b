#include "estimate/gaussian/lanes_backend.h"

#include <assert.h>
#include <string.h>

#include "estimate/gaussian/method.h"
#include "numerics/lane_matrix.h"

enum { FEW = FEWCAST_FEW_BOUNDARIES, WAYS = FEWCAST_FEW_WAYS };

/* Matrices are of order ways - 1, over the differences of the means or points from the first. */
typedef struct {
    fewcast_gaussian_run run;
    size_t ways;
    /* The lanes, as bits, in which each of the three groups below holds. */
    unsigned fitted, placed, rotated;

    fewcast_lanes distances[WAYS][WAYS];
    fewcast_lanes noises[WAYS];         /* trace(S_c) / k */
    fewcast_matrices means, axes;       /* their coordinates, and the inverse of that */
    fewcast_matrices covariances[WAYS]; /* of a shot's products with the differences */
    fewcast_lanes variances[WAYS], shared_variance;

    fewcast_lanes targets[WAYS][WAYS];
    fewcast_matrices products, points;

    fewcast_matrices combinations; /* the rotated points, as sums of the means' differences */
    bool at_means;                 /* then `combinations` is not set */
} lanes_run;

static const fewcast_lanes ZERO = {0};

static const fewcast_lanes *lanes_of(const double *values) {
    return (const fewcast_lanes *)values;
}

/* The products of the differences from point 0, given the squared `distances` (WAYS a row). */
static void about_first(size_t ways, const fewcast_lanes *distances, fewcast_matrices *out) {
    for (size_t a = 1; a < ways; a++)
        for (size_t b = 1; b < ways; b++)
            out->at[a - 1][b - 1] = (distances[a] + distances[b] - distances[a * WAYS + b]) * 0.5;
}

static void fit_class(const fewcast_shot_sums *sums, const fewcast_lanes *shots,
                      const fewcast_matrices *precision, size_t c, lanes_run *fit) {
    size_t order = fit->ways - 1;
    fewcast_lanes inverse = 1 / *shots;
    fewcast_lanes unbiased = 1 / (*shots - 1);
    fewcast_lanes along[FEW];
    fewcast_lanes trace = {0};
    for (size_t a = 0; a < order; a++) {
        along[a] = *lanes_of(sums->products[c][a + 1]) - *lanes_of(sums->products[c][0]);
        for (size_t b = 0; b <= a; b++) {
            fewcast_lanes covariance =
                (*lanes_of(sums->squares[c][a][b]) - along[a] * along[b] * inverse) * unbiased;
            fit->covariances[c].at[a][b] = fit->covariances[c].at[b][a] = covariance;
            trace += covariance * precision->at[a][b] * (a == b ? 1.0 : 2.0);
        }
    }
    fit->variances[c] = trace / (double)order;
    fit->shared_variance += fit->variances[c] / (double)fit->ways;
    fit->fitted &= fewcast_lanes_above(&trace, &ZERO);
    fit->noises[c] =
        (*lanes_of(sums->norms[c]) - *lanes_of(sums->products[c][c])) * unbiased * inverse;
}

static void fit_sums(const fewcast_nested_shots *nested, const fewcast_shot_sums *sums,
                     lanes_run *out) {
    size_t ways = out->ways = nested->ways;
    fewcast_lanes shots;
    for (size_t l = 0; l < FEWCAST_CELLS; l++)
        shots[l] = nested->shots[l];
    const fewcast_lanes one = ZERO + 1;
    fewcast_lanes inverse = 1 / shots;
    for (size_t a = 0; a < ways; a++)
        for (size_t b = a; b < ways; b++)
            out->distances[a][b] = out->distances[b][a] =
                (*lanes_of(sums->products[a][a]) + *lanes_of(sums->products[b][b]) -
                 2 * *lanes_of(sums->products[a][b])) *
                inverse;
    fewcast_lanes floor = FEWCAST_SINGLE_RESOLUTION * *lanes_of(sums->largest_norm);
    fewcast_matrices scratch = {0};
    fewcast_matrices precision;
    about_first(ways, out->distances[0], &scratch);
    out->fitted = fewcast_lanes_above(&shots, &one) &
                  fewcast_matrices_factor(ways - 1, &scratch, &floor, &out->means);
    fewcast_matrices_invert_lower(ways - 1, &out->means, &out->axes);
    fewcast_matrices_transpose(ways - 1, &out->axes, &scratch);
    fewcast_matrices_square(ways - 1, &scratch, &scratch, &precision);
    out->shared_variance = ZERO;
    for (size_t c = 0; c < ways; c++) {
        fit_class(sums, &shots, &precision, c, out);
        fewcast_lanes trace = out->noises[c] * shots;
        out->fitted &= fewcast_lanes_above(&trace, &floor);
    }
}

/* fit_sums has done the work, because leave-one-out needs it too. */
static fewcast_status project(fewcast_gaussian_run *run, fewcast_error *err) {
    (void)err;
    const lanes_run *self = (const lanes_run *)run;
    run->dimensions = self->ways - 1;
    run->variances = (const double *)self->variances;
    run->shared_variance = (const double *)&self->shared_variance;
    return FEWCAST_OK;
}

/* Keeps the lanes whose targets some points fit exactly, which is then what either MDS gives. */
static fewcast_status place_by_mds(fewcast_gaussian_run *run, fewcast_distance distance,
                                   fewcast_error *err) {
    (void)err;
    lanes_run *self = (lanes_run *)run;
    fewcast_lanes floor = {0}; /* flatter points lose digits, and may coincide */
    for (size_t a = 0; a < self->ways; a++) {
        self->targets[a][a] = ZERO;
        for (size_t b = 0; b < a; b++) {
            fewcast_lanes noise = self->noises[a] + self->noises[b];
            const double *squared = (const double *)&self->distances[a][b];
            double *target = (double *)&self->targets[a][b];
#pragma omp simd
            for (size_t l = 0; l < FEWCAST_CELLS; l++)
                target[l] = fewcast_corrected_distance(distance, squared[l], ((double *)&noise)[l]);
            self->targets[b][a] = self->targets[a][b];
            floor += 1e-8 * self->targets[a][b];
        }
    }
    about_first(self->ways, self->targets[0], &self->products);
    self->placed = self->rotated =
        self->fitted &
        fewcast_matrices_factor(self->ways - 1, &self->products, &floor, &self->points);
    self->at_means = distance == FEWCAST_DISTANCE_NAIVE;
    return FEWCAST_OK;
}

static void place_at_means(fewcast_gaussian_run *run) {
    (void)place_by_mds(run, FEWCAST_DISTANCE_NAIVE, NULL);
}

static fewcast_status rotate(fewcast_gaussian_run *run, fewcast_error *err) {
    (void)err;
    lanes_run *self = (lanes_run *)run;
    if (!self->placed) return FEWCAST_OK;
    size_t order = self->ways - 1;
    fewcast_matrices scratch;
    fewcast_matrices rotation;
    fewcast_matrices_transpose(order, &self->points, &scratch);
    for (size_t t = 0; t < order; t++) {
        fewcast_lanes mean = {0};
        for (size_t a = 0; a < order; a++)
            mean += scratch.at[t][a] * (1 / (double)self->ways);
        for (size_t a = 0; a < order; a++)
            scratch.at[t][a] -= mean;
    }
    fewcast_matrices_multiply(order, &scratch, &self->means, &rotation);
    self->rotated = fewcast_matrices_orthogonalise(order, self->placed, &rotation);
    fewcast_matrices_multiply(order, &self->points, &rotation, &scratch);
    fewcast_matrices_multiply(order, &scratch, &self->axes, &self->combinations);
    return FEWCAST_OK;
}

static const fewcast_lanes *product_of(const fewcast_matrices *products, size_t a, size_t b) {
    return a == 0 || b == 0 ? &ZERO : &products->at[a - 1][b - 1];
}

/* Writes the lines of class c's cell, given points x covariance x points'. Returns the lanes in
 * which every boundary has some variance. Spare boundaries repeat the first. */
static unsigned bound_cell(const lanes_run *self, size_t c, const fewcast_matrices *products,
                           fewcast_lines *out) {
    size_t rivals[FEW] = {0};
    fewcast_cells cells;
    fewcast_lanes floor = {0}; /* a variance below it may be rounding alone */
    for (size_t i = 0; i < FEW; i++) {
        rivals[i] = i + 1 < self->ways ? i + (i >= c) : rivals[0];
        *(fewcast_lanes *)cells.gaps[i] = self->targets[c][rivals[i]] * 0.5;
        fewcast_lanes shift = *product_of(products, rivals[i], c) - *product_of(products, c, c);
        for (size_t j = 0; j <= i; j++)
            *(fewcast_lanes *)cells.covariances[i][j] = *(fewcast_lanes *)cells.covariances[j][i] =
                *product_of(products, rivals[i], rivals[j]) - *product_of(products, c, rivals[j]) -
                shift;
        floor += 1e-10 * *lanes_of(cells.covariances[i][i]);
    }
    unsigned lanes = ~0U;
    for (size_t i = 0; i < FEW; i++)
        lanes &= fewcast_lanes_above(lanes_of(cells.covariances[i][i]), &floor);
    self->run.task->integrator->kernels->aim_lines(&cells, out);
    return lanes;
}

static fewcast_status integrate(fewcast_gaussian_run *run, fewcast_gaussian_pass *pass,
                                fewcast_error *err) {
    (void)err;
    const lanes_run *self = (const lanes_run *)run;
    size_t order = self->ways - 1;
    pass->lanes &= pass->full ? self->rotated : self->placed;
    for (size_t c = 0; c < self->ways && pass->lanes; c++) {
        const fewcast_matrices *products = pass->full ? &self->covariances[c] : &self->products;
        fewcast_matrices images;
        fewcast_matrices shaped;
        if (pass->full && !self->at_means) {
            fewcast_matrices_multiply(order, &self->combinations, products, &images);
            fewcast_matrices_square(order, &images, &self->combinations, &shaped);
            products = &shaped;
        }
        fewcast_lines lines;
        pass->lanes &= bound_cell(self, c, products, &lines);
        fewcast_line_request request = {.lines = &lines, .lanes = pass->lanes};
        for (size_t l = 0; l < FEWCAST_CELLS; l++) {
            request.classes[l] = c;
            request.boundaries[l] = order;
        }
        double spreads[FEWCAST_MAX_SPREADS * FEWCAST_CELLS];
        fewcast_class_spreads(run, pass, c, FEWCAST_CELLS, spreads);
        for (size_t s = 0; s < pass->count; s++) {
            double shares[FEWCAST_CELLS] = {0};
            memcpy(request.spreads, spreads + s * FEWCAST_CELLS, sizeof request.spreads);
            fewcast_orthant_of_lines(run->task->integrator, &request, shares);
            for (size_t l = 0; l < FEWCAST_CELLS; l++)
                pass->sums[s * FEWCAST_CELLS + l] += shares[l];
        }
    }
    return FEWCAST_OK;
}

unsigned fewcast_lanes_solve(fewcast_task *task, size_t steps, const fewcast_nested_shots *nested,
                             const fewcast_shot_sums *sums, fewcast_gaussians *out) {
    static const fewcast_gaussian_backend backend = {project, place_at_means, place_by_mds,
                                                     rotate,  NULL,           integrate};
    assert(nested->ways >= 2 && nested->ways <= WAYS);
    lanes_run self;
    self.run = (fewcast_gaussian_run){&backend, task, task->arena, steps, .width = FEWCAST_CELLS};
    fit_sums(nested, sums, &self);
    /* No step of this back end can fail. */
    (void)fewcast_gaussian_solve(&self.run, FEWCAST_DISTANCES, out, NULL);
    return self.fitted;
}
