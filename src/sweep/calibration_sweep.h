/* The sweep that a calibration is fitted to. */
#ifndef FEWCAST_SWEEP_CALIBRATION_SWEEP_H
#define FEWCAST_SWEEP_CALIBRATION_SWEEP_H

#include "estimate/calibration.h"
#include "job/job.h"

/* Starts as {0}. */
typedef struct fewcast_calibration_sweep {
    /* What the calibration will serve. Those with a calibrator come first, in the table's order. */
    fewcast_estimators served;
    fewcast_study study; /* their calibrators' measures, in that order */
    fewcast_measure *measures;
} fewcast_calibration_sweep;

/* Turns `job` into the sweep, and has it borrow sweep->study. Its estimators come as those to
 * calibrate, with or without "+cal", or not given for all; they end as each X of an X+cal. */
fewcast_status fewcast_calibration_sweep_init(fewcast_calibration_sweep *sweep, fewcast_job *job,
                                              fewcast_error *err);
void fewcast_calibration_sweep_clear(fewcast_calibration_sweep *sweep);

/* The calibration that the sweep's tasks are given: the grid, and what is learnt from the pool. */
fewcast_status fewcast_calibration_begin(const fewcast_calibration_sweep *sweep,
                                         const fewcast_job *job, const fewcast_pool *pool,
                                         const fewcast_preprocess *preprocess,
                                         fewcast_calibration **out, fewcast_error *err);

#endif
