/* The fitted constants of the forecast from shots. tools/fit makes weights.c. */
#ifndef FEWCAST_ESTIMATE_FEWCAST_WEIGHTS_H
#define FEWCAST_ESTIMATE_FEWCAST_WEIGHTS_H

#include "estimate/fewcast/inputs.h"
#include "numerics/network.h"

enum {
    /* The first hidden layer for nearest class mean and for the others, and all later ones. */
    FEWCAST_MEANS_LAYER = 24,
    FEWCAST_SCORES_LAYER = 48,
    FEWCAST_NARROW_LAYER = 16,
    FEWCAST_CLASS_OUTPUTS = 2 + FEWCAST_CORRECTIONS,
    FEWCAST_TASK_OUTPUTS = 7,
    /* Beside a class's own inputs, its interval depends on so many figures. */
    FEWCAST_WIDTH_EXTRAS = 5,
    FEWCAST_SUSPECT_INPUTS = 12,
    FEWCAST_PAIRED_INPUTS = 9, /* from the shots' margins */
    FEWCAST_PAIR_INPUTS = FEWCAST_PAIRED_INPUTS + 6
};

/* Three networks: a class's accuracy; the task's interval and curve; a class's interval. The
 * layers for nearest class mean have fewer inputs and units, and fill the start of each array. */
typedef struct fewcast_weights {
    float context[FEWCAST_LAYER(FEWCAST_MOST_TASK_INPUTS, FEWCAST_SCORES_LAYER)];
    float class_first[FEWCAST_LAYER(FEWCAST_MOST_CLASS_INPUTS, FEWCAST_SCORES_LAYER)];
    float class_second[FEWCAST_LAYER(FEWCAST_SCORES_LAYER, FEWCAST_NARROW_LAYER)];
    float class_last[FEWCAST_LAYER(FEWCAST_NARROW_LAYER, FEWCAST_CLASS_OUTPUTS)];
    float task_first[FEWCAST_LAYER(FEWCAST_MOST_TASK_INPUTS + 1, FEWCAST_NARROW_LAYER)];
    float task_last[FEWCAST_LAYER(FEWCAST_NARROW_LAYER, FEWCAST_TASK_OUTPUTS)];
    float width_first[FEWCAST_LAYER(FEWCAST_MOST_CLASS_INPUTS + FEWCAST_WIDTH_EXTRAS,
                                    FEWCAST_NARROW_LAYER)];
    float width_last[FEWCAST_LAYER(FEWCAST_NARROW_LAYER, 2)];
} fewcast_weights;

/* The probability of a wrong label, and the interval of a difference. */
typedef struct fewcast_advice_weights {
    float suspect_first[FEWCAST_LAYER(FEWCAST_SUSPECT_INPUTS, FEWCAST_NARROW_LAYER)];
    float suspect_last[FEWCAST_LAYER(FEWCAST_NARROW_LAYER, 1)];
    float pair_first[FEWCAST_LAYER(FEWCAST_PAIR_INPUTS, FEWCAST_NARROW_LAYER)];
    float pair_last[FEWCAST_LAYER(FEWCAST_NARROW_LAYER, 3)];
} fewcast_advice_weights;

extern const fewcast_weights fewcast_means_weights, fewcast_scores_weights;
extern const fewcast_advice_weights fewcast_fitted_advice;
/* Those that have a mark. Any other is forecast from its scores alone. */
extern const char *const fewcast_fitted_classifiers[FEWCAST_NAMED_CLASSIFIERS];

/* A network with one narrow hidden layer. */
static inline void fewcast_run_narrow(const float *first, const float *last, const float *inputs,
                                      size_t input_count, float *outputs, size_t output_count) {
    float hidden[FEWCAST_NARROW_LAYER] = {0};
    fewcast_add_layer(first, inputs, input_count, hidden, FEWCAST_NARROW_LAYER);
    fewcast_activate(hidden, FEWCAST_NARROW_LAYER);
    for (size_t o = 0; o < output_count; o++)
        outputs[o] = 0;
    fewcast_add_layer(last, hidden, FEWCAST_NARROW_LAYER, outputs, output_count);
}

/* An output that stands for a positive factor. */
static inline double fewcast_factor(float output) {
    return expf((float)fewcast_clamp(output, -4, 4));
}

#endif
