/* Multinomial logistic regression. It minimises |W|^2 / 2 plus the sum over the rows of cost x
 * -log p(own class), with free intercepts. The classes' weights add up to zero. */
#ifndef FEWCAST_NUMERICS_SOFTMAX_REGRESSION_H
#define FEWCAST_NUMERICS_SOFTMAX_REGRESSION_H

#include "numerics/design.h"

typedef struct fewcast_softmax_problem {
    const fewcast_design *design; /* centred, or nearly */
    size_t ways;
    const uint32_t *classes; /* a row; ascending */
    const double *costs;     /* a row; 0 leaves it out, but every class needs one above 0 */
    size_t most_iterations;
    bool (*poll)(void *context); /* may be NULL; true stops the fit */
    void *poll_context;
} fewcast_softmax_problem;

typedef struct fewcast_softmax_fit {
    double *weights; /* ways x the design's stride */
    size_t iterations;
    bool converged;

    /* What a later fit can start from. */
    double *norms; /* a row: |x|^2 */
    /* The design, where it is small. Its rows are rounded up as its stride is. */
    double *transposed;
    float *narrowed; /* the design, where it is large and single precision serves */
    /* NULL, or the inverse (columns x stride) that all classes share. */
    double *preconditioner;
    double curvature; /* of the loss, where that was made */
} fewcast_softmax_fit;

/* `start` is NULL, or a fit to the same design with other costs. The arrays are taken from `arena`
 * or borrowed from `start`. */
fewcast_status fewcast_softmax_regress(const fewcast_softmax_problem *problem,
                                       const fewcast_softmax_fit *start, fewcast_arena *arena,
                                       fewcast_softmax_fit *out, fewcast_error *err);

#endif
