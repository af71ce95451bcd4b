#include "estimate/gaussian/batch/models.h"

#include <math.h>

#include "estimate/gaussian/gaussian.h"

enum { FEW = FEWCAST_FEW_BOUNDARIES, WAYS = FEWCAST_FEW_WAYS };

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
                      const fewcast_matrices *precision, size_t c, fewcast_batch_fit *fit) {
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
    fit->lanes &= fewcast_lanes_above(&trace, &ZERO);
    fit->noises[c] =
        (*lanes_of(sums->norms[c]) - *lanes_of(sums->products[c][c])) * unbiased * inverse;
}

void fewcast_batch_fit_sums(const fewcast_nested_shots *nested, const fewcast_shot_sums *sums,
                            unsigned lanes, fewcast_batch_fit *out) {
    size_t ways = out->ways = nested->ways;
    fewcast_lanes shots;
    for (size_t l = 0; l < FEWCAST_CELLS; l++)
        shots[l] = nested->shots[l];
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
    out->lanes = lanes & fewcast_matrices_factor(ways - 1, &scratch, &floor, &out->means);
    fewcast_matrices_invert_lower(ways - 1, &out->means, &out->axes);
    fewcast_matrices_transpose(ways - 1, &out->axes, &scratch);
    fewcast_matrices_square(ways - 1, &scratch, &scratch, &precision);
    out->shared_variance = ZERO;
    for (size_t c = 0; c < ways; c++) {
        fit_class(sums, &shots, &precision, c, out);
        fewcast_lanes trace = out->noises[c] * shots;
        out->lanes &= fewcast_lanes_above(&trace, &floor);
    }
}

/* The points of one kind of distance. */
typedef struct {
    fewcast_lanes targets[WAYS][WAYS];
    fewcast_matrices products, points; /* about the first */
    const fewcast_batch_fit *fit;
    const fewcast_task *task;
    fewcast_distance distance;
    unsigned lanes;
} layout;

static void place_points(layout *placed) {
    const fewcast_batch_fit *fit = placed->fit;
    /* Thinner layouts lose digits, and may have coincident points. */
    fewcast_lanes floor = {0};
    for (size_t a = 0; a < fit->ways; a++) {
        placed->targets[a][a] = ZERO;
        for (size_t b = 0; b < a; b++) {
            fewcast_lanes noise = fit->noises[a] + fit->noises[b];
            for (size_t l = 0; l < FEWCAST_CELLS; l++)
                placed->targets[a][b][l] =
                    fewcast_corrected_distance(placed->distance, fit->distances[a][b][l], noise[l]);
            placed->targets[b][a] = placed->targets[a][b];
            floor += 1e-8 * placed->targets[a][b];
        }
    }
    about_first(fit->ways, placed->targets[0], &placed->products);
    placed->lanes = fit->lanes & fewcast_matrices_factor(fit->ways - 1, &placed->products, &floor,
                                                         &placed->points);
}

static const fewcast_lanes *product_of(const fewcast_matrices *products, size_t a, size_t b) {
    return a == 0 || b == 0 ? &ZERO : &products->at[a - 1][b - 1];
}

/* Aims the cell of class c, given the points' `products` through its covariance. Returns the lanes
 * in which noise reaches every boundary. Spare boundaries repeat the first. */
static unsigned aim_cell(const layout *placed, size_t c, const fewcast_matrices *products,
                         fewcast_lines *out) {
    size_t rivals[FEW] = {0};
    fewcast_cells cells;
    fewcast_lanes floor = {0}; /* a variance below it may be rounding alone */
    for (size_t i = 0; i < FEW; i++) {
        rivals[i] = i + 1 < placed->fit->ways ? i + (i >= c) : rivals[0];
        *(fewcast_lanes *)cells.gaps[i] = placed->targets[c][rivals[i]] * 0.5;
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
    placed->task->integrator->kernels->aim_lines(&cells, out);
    return lanes;
}

static void add_shares(const layout *placed, size_t c, const fewcast_lines *lines, unsigned lanes,
                       const fewcast_lanes *variance, fewcast_lanes *sum) {
    fewcast_line_request request = {.lines = lines, .lanes = lanes};
    for (size_t l = 0; l < FEWCAST_CELLS; l++) {
        request.classes[l] = c;
        request.boundaries[l] = placed->fit->ways - 1;
        request.spreads[l] = sqrt((*variance)[l]);
    }
    fewcast_lanes shares = {0};
    fewcast_orthant_of_lines(placed->task->integrator, &request, (double *)&shares);
    *sum += shares;
}

static void record(const layout *placed, fewcast_covariance kind, unsigned lanes,
                   const fewcast_lanes *sum, fewcast_gaussians *gaussians) {
    for (unsigned l = 0; l < FEWCAST_CELLS; l++) {
        gaussians[l].solved[placed->distance][kind] = lanes >> l & 1U;
        gaussians[l].accuracy[placed->distance][kind] = (*sum)[l] / (double)placed->fit->ways;
    }
}

static void solve_round(const layout *placed, const bool *wanted, fewcast_gaussians *gaussians) {
    const fewcast_batch_fit *fit = placed->fit;
    const fewcast_lanes unit =
        ZERO + placed->task->set->vectors.scale * placed->task->set->vectors.scale;
    fewcast_lanes sums[FEWCAST_COVARIANCE_FULL] = {{0}};
    unsigned lanes = placed->lanes;
    for (size_t c = 0; c < fit->ways; c++) {
        const fewcast_lanes *variances[] = {[FEWCAST_COVARIANCE_IDENTITY] = &unit,
                                            [FEWCAST_COVARIANCE_SHARED] = &fit->shared_variance,
                                            [FEWCAST_COVARIANCE_ISOTROPIC] = &fit->variances[c]};
        fewcast_lines lines;
        lanes &= aim_cell(placed, c, &placed->products, &lines);
        for (int kind = 0; kind < FEWCAST_COVARIANCE_FULL; kind++)
            if (wanted[kind]) add_shares(placed, c, &lines, lanes, variances[kind], &sums[kind]);
    }
    for (int kind = 0; kind < FEWCAST_COVARIANCE_FULL; kind++)
        if (wanted[kind]) record(placed, (fewcast_covariance)kind, lanes, &sums[kind], gaussians);
}

/* Turns the points onto the means, and writes them as sums of the means' differences. */
static unsigned turn_points(const layout *placed, fewcast_matrices *out) {
    const fewcast_batch_fit *fit = placed->fit;
    size_t order = fit->ways - 1;
    fewcast_matrices centred;
    fewcast_matrices turn;
    fewcast_matrices_transpose(order, &placed->points, &centred);
    for (size_t t = 0; t < order; t++) {
        fewcast_lanes mean = {0};
        for (size_t a = 0; a < order; a++)
            mean += centred.at[t][a] * (1 / (double)fit->ways);
        for (size_t a = 0; a < order; a++)
            centred.at[t][a] -= mean;
    }
    fewcast_matrices_multiply(order, &centred, &fit->means, &turn);
    unsigned lanes = fewcast_matrices_orthogonalise(order, placed->lanes, &turn);
    fewcast_matrices turned;
    fewcast_matrices_multiply(order, &placed->points, &turn, &turned);
    fewcast_matrices_multiply(order, &turned, &fit->axes, out);
    return lanes;
}

static void solve_full(const layout *placed, fewcast_gaussians *gaussians) {
    const fewcast_batch_fit *fit = placed->fit;
    const fewcast_lanes one = ZERO + 1;
    bool moved = placed->distance != FEWCAST_DISTANCE_NAIVE;
    fewcast_matrices points;
    unsigned lanes = moved ? turn_points(placed, &points) : placed->lanes;
    fewcast_lanes sum = {0};
    for (size_t c = 0; c < fit->ways; c++) {
        fewcast_matrices images;
        fewcast_matrices products;
        if (moved) {
            fewcast_matrices_multiply(fit->ways - 1, &points, &fit->covariances[c], &images);
            fewcast_matrices_square(fit->ways - 1, &images, &points, &products);
        }
        fewcast_lines lines;
        lanes &= aim_cell(placed, c, moved ? &products : &fit->covariances[c], &lines);
        add_shares(placed, c, &lines, lanes, &one, &sum);
    }
    record(placed, FEWCAST_COVARIANCE_FULL, lanes, &sum, gaussians);
}

void fewcast_batch_solve_models(const fewcast_batch_fit *fit, const fewcast_task *task,
                                fewcast_gaussians *gaussians) {
    for (int distance = 0; distance < FEWCAST_DISTANCES; distance++) {
        const bool *wanted = task->gaussians.wanted[distance];
        bool round = wanted[FEWCAST_COVARIANCE_IDENTITY] || wanted[FEWCAST_COVARIANCE_SHARED] ||
                     wanted[FEWCAST_COVARIANCE_ISOTROPIC];
        if (!round && !wanted[FEWCAST_COVARIANCE_FULL]) continue;
        layout placed = {.fit = fit, .task = task, .distance = (fewcast_distance)distance};
        place_points(&placed);
        if (placed.lanes && round) solve_round(&placed, wanted, gaussians);
        if (placed.lanes && wanted[FEWCAST_COVARIANCE_FULL]) solve_full(&placed, gaussians);
    }
}
