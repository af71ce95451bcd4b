/* The support set in the span of the differences of its means, where all of NCM's decisions lie. */
#ifndef FEWCAST_ESTIMATE_GAUSSIAN_SUBSPACE_H
#define FEWCAST_ESTIMATE_GAUSSIAN_SUBSPACE_H

#include "estimate/task.h"

typedef struct fewcast_subspace {
    size_t dimensions; /* p; may be 0 */
    double *basis;     /* p x ways: orthonormal axis t is the sum of basis[t][c] m_c */
    double *means;     /* ways x p, centred */
    double *residuals; /* p x rows: each shot less its class's mean */
    /* v_c = trace(C_c) / p, and their mean weighted by k_c - 1, which one-shot classes borrow. */
    double *variances;
    double shared_variance;
} fewcast_subspace;

/* Computed once a task. */
fewcast_status fewcast_task_subspace(fewcast_task *task, const fewcast_subspace **out,
                                     fewcast_error *err);

/* Writes C_c (p x p). A one-shot class gets the others' pooled covariance. */
void fewcast_subspace_covariance(const fewcast_subspace *subspace, const fewcast_support *support,
                                 size_t class_index, double *out);

#endif
