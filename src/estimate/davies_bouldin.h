/* The Davies-Bouldin index of a support set, as scikit-learn defines it. */
#ifndef FEWCAST_ESTIMATE_DAVIES_BOULDIN_H
#define FEWCAST_ESTIMATE_DAVIES_BOULDIN_H

#include "estimate/task.h"

/* Infinite when two means coincide. */
fewcast_status fewcast_davies_bouldin(fewcast_task *task, double *index, fewcast_error *err);

#endif
