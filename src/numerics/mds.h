/* Multidimensional scaling: points at given distances. Points are ways x dimensions, and
 * distances are squared. */
#ifndef FEWCAST_NUMERICS_MDS_H
#define FEWCAST_NUMERICS_MDS_H

#include "base/arena.h"
#include "base/error.h"

typedef enum { FEWCAST_MDS_SMACOF, FEWCAST_MDS_CLASSICAL } fewcast_mds;

/* SMACOF stops when a step lowers the raw stress by at most this share of the sum of the squared
 * target distances. The rule is part of the estimators' definition. */
#define FEWCAST_SMACOF_TOLERANCE 1e-6
enum { FEWCAST_SMACOF_STEPS = 300 };
/* Points coincide when their squared distance is at most this share of the largest target. */
#define FEWCAST_COINCIDENT 1e-12

/* out (ways - 1 squared) = the products of the differences from point 0, given all the squared
 * `distances`. It is positive definite when the points span ways - 1 dimensions. */
void fewcast_products_about_first(size_t ways, const double *distances, double *out);

/* If `targets` are the distances of points that span ways - 1 dimensions, each thicker than
 * `floor`, writes such points with the first at the origin, as a lower-triangular matrix. */
bool fewcast_embed_exactly(size_t ways, const double *targets, double floor, double *points);

/* The eigenpairs of the doubly centred `targets`, as fewcast_eigen gives them. */
fewcast_status fewcast_classical_axes(size_t ways, const double *targets, double *vectors,
                                      double *values, fewcast_arena *arena, fewcast_error *err);

void fewcast_centre_points(size_t ways, size_t dimensions, double *points);

/* Writes centred points. */
fewcast_status fewcast_mds_place(fewcast_mds method, size_t ways, size_t dimensions,
                                 const double *targets, double *points, fewcast_arena *arena,
                                 fewcast_error *err);

/* Orthogonal Procrustes: `points` turned or reflected to lie nearest to `anchors`. Both are
 * centred. */
fewcast_status fewcast_turn_onto(size_t ways, size_t dimensions, const double *points,
                                 const double *anchors, double *turned, fewcast_arena *arena,
                                 fewcast_error *err);

#endif
