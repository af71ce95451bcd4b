/* What a job's episodes cost, by the model of classify/cost.h. */
#ifndef FEWCAST_SWEEP_COST_H
#define FEWCAST_SWEEP_COST_H

#include "job/job.h"

double fewcast_truth_seconds(const fewcast_shape *shape, const fewcast_job *job, bool from_gram);
double fewcast_gram_seconds(const fewcast_pool *pool);
/* For all the steps, each with so many unlabelled rows. */
double fewcast_estimator_seconds(const fewcast_shape *shape, const fewcast_job *job,
                                 double unlabelled);

#endif
