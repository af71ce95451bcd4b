/* The shares of spherical Gaussians among thousands of points, where forming every boundary would
 * cost more than the draws. Distant points are left out; when most are near, plain draws are scored
 * against all the points by one product. */
#ifndef FEWCAST_NUMERICS_VORONOI_WIDE_H
#define FEWCAST_NUMERICS_VORONOI_WIDE_H

#include "numerics/voronoi.h"

typedef struct fewcast_wide_voronoi {
    fewcast_voronoi cells;
    double *norms;
    uint32_t *near;
    float *points, *normals, *scores;
} fewcast_wide_voronoi;

/* Sets the arrays for out->cells, from `arena`; false when out of memory. */
bool fewcast_wide_voronoi_init(fewcast_wide_voronoi *out, fewcast_arena *arena);

/* As fewcast_voronoi_add_shares without a factor. It overwrites `products`, those of the point with
 * each of the points. */
fewcast_status fewcast_wide_voronoi_add_shares(const fewcast_wide_voronoi *wide, size_t point,
                                               double *products, const double *spreads,
                                               size_t spread_count, double *sums,
                                               fewcast_arena *arena, fewcast_error *err);

#endif
