/* Orthant probabilities of up to four boundaries: one dimension exactly, and the other three on
 * randomly shifted lattices (Cranley and Patterson 1976). */
#ifndef FEWCAST_NUMERICS_ORTHANT_LATTICE_H
#define FEWCAST_NUMERICS_ORTHANT_LATTICE_H

#include "numerics/integrator.h"

enum { FEWCAST_MAX_SPREADS = 3 };
/* A boundary this many deviations away is crossed once in 10^11 draws. */
#define FEWCAST_FARTHEST_BOUNDARY 6.7

/* The standard normal distribution function. */
double fewcast_normal_cdf(double x);

/* A cell of few boundaries: j is crossed when spread x e_j >= gaps[j]. The covariance of e may be
 * singular. */
typedef struct fewcast_small_cell {
    size_t count;
    double covariance[FEWCAST_FEW_BOUNDARIES][FEWCAST_FEW_BOUNDARIES];
    double gaps[FEWCAST_FEW_BOUNDARIES];
    const double *spreads;
    double probabilities[FEWCAST_MAX_SPREADS]; /* the answer */
} fewcast_small_cell;

/* The probabilities of crossing no boundary, for up to FEWCAST_CELLS classes at once, from
 * `first_class` on. */
void fewcast_orthant_of_small_cells(fewcast_integrator *integrator, size_t first_class,
                                    fewcast_small_cell *cells, size_t cell_count,
                                    size_t spread_count);

/* Cells of few boundaries whose lines are aimed already. */
typedef struct fewcast_line_request {
    const fewcast_lines *lines;
    unsigned lanes; /* to solve, as bits */
    size_t classes[FEWCAST_CELLS];
    size_t boundaries[FEWCAST_CELLS]; /* without the repeated ones */
    double spreads[FEWCAST_CELLS];
} fewcast_line_request;

/* The same for one spread a lane. Other lanes' probabilities are left as they are. */
void fewcast_orthant_of_lines(fewcast_integrator *integrator, const fewcast_line_request *request,
                              double probabilities[FEWCAST_CELLS]);

#endif
