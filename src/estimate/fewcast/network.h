/* Two small networks over the evidence. One runs on each class and gives its accuracy; the other
 * runs on the task and shapes the interval and the learning curve. tools/fit makes the weights. */
#ifndef FEWCAST_ESTIMATE_FEWCAST_NETWORK_H
#define FEWCAST_ESTIMATE_FEWCAST_NETWORK_H

#include "estimate/fewcast/evidence.h"
#include "estimate/fewcast/interval.h"

enum { FEWCAST_WIDE_LAYER = 32, FEWCAST_NARROW_LAYER = 16 };
enum { FEWCAST_CLASS_OUTPUTS = 2, FEWCAST_TASK_OUTPUTS = 4 };

/* Each layer is inputs x outputs, then a row of biases. */
typedef struct fewcast_weights {
    float context[(FEWCAST_TASK_INPUTS + 1) * FEWCAST_WIDE_LAYER];
    float class_first[(FEWCAST_CLASS_INPUTS + 1) * FEWCAST_WIDE_LAYER];
    float class_second[(FEWCAST_WIDE_LAYER + 1) * FEWCAST_NARROW_LAYER];
    float class_last[(FEWCAST_NARROW_LAYER + 1) * FEWCAST_CLASS_OUTPUTS];
    float task_first[(FEWCAST_TASK_INPUTS + 2) * FEWCAST_NARROW_LAYER];
    float task_last[(FEWCAST_NARROW_LAYER + 1) * FEWCAST_TASK_OUTPUTS];
} fewcast_weights;

extern const fewcast_weights fewcast_fitted_weights;

/* Writes each class's accuracy. */
void fewcast_network_classes(const fewcast_weights *weights, const fewcast_evidence *evidence,
                             double *accuracies);

typedef struct fewcast_task_outputs {
    fewcast_half_widths widths; /* with unlimited queries */
    double gain;                /* in logits, from unlimited shots */
    double convergence;
} fewcast_task_outputs;

/* `accuracy` is the mean of the classes'. */
fewcast_task_outputs fewcast_network_task(const fewcast_weights *weights,
                                          const fewcast_evidence *evidence, double accuracy);

#endif
