/* Small square matrices of one order, one a lane of a vector. A set of lanes is a bit mask. */
#ifndef FEWCAST_NUMERICS_LANE_MATRIX_H
#define FEWCAST_NUMERICS_LANE_MATRIX_H

#include "kernels/kernels.h"

/* Passed by address, since how a vector is passed depends on the instruction set. */
typedef double fewcast_lanes
    __attribute__((vector_size(FEWCAST_CELLS * sizeof(double)), may_alias));

typedef struct fewcast_matrices {
    fewcast_lanes at[FEWCAST_FEW_BOUNDARIES][FEWCAST_FEW_BOUNDARIES];
} fewcast_matrices;

/* The lanes in which `value` is above `floor`. */
unsigned fewcast_lanes_above(const fewcast_lanes *value, const fewcast_lanes *floor);

/* In all that follows, `out` is none of the inputs. */
void fewcast_matrices_multiply(size_t n, const fewcast_matrices *a, const fewcast_matrices *b,
                               fewcast_matrices *out);
/* out = a b', which the caller knows to be symmetric. */
void fewcast_matrices_square(size_t n, const fewcast_matrices *a, const fewcast_matrices *b,
                             fewcast_matrices *out);
void fewcast_matrices_transpose(size_t n, const fewcast_matrices *a, fewcast_matrices *out);

/* Writes the lower Cholesky factor, and returns the lanes whose pivots are all above `floor`. */
unsigned fewcast_matrices_factor(size_t n, const fewcast_matrices *a, const fewcast_lanes *floor,
                                 fewcast_matrices *out);
void fewcast_matrices_invert_lower(size_t n, const fewcast_matrices *lower, fewcast_matrices *out);

/* Replaces each matrix by the orthogonal one nearest to it. Returns those of the `lanes` in which
 * it was far enough from singular. */
unsigned fewcast_matrices_orthogonalise(size_t n, unsigned lanes, fewcast_matrices *a);

#endif
