#include "estimate/fewcast/network.h"

/* Adds the layer's outputs to `out`. */
static inline void add_layer(const float *restrict weights, const float *restrict in,
                             size_t in_count, float *restrict out, size_t out_count) {
    float sums[FEWCAST_WIDE_LAYER];
    for (size_t o = 0; o < out_count; o++)
        sums[o] = out[o] + weights[in_count * out_count + o];
    for (size_t i = 0; i < in_count; i++)
        for (size_t o = 0; o < out_count; o++)
            sums[o] += in[i] * weights[i * out_count + o];
    for (size_t o = 0; o < out_count; o++)
        out[o] = sums[o];
}

/* A smooth rectifier that needs no exponential. */
static inline void activate(float *values, size_t count) {
    for (size_t i = 0; i < count; i++)
        values[i] = (values[i] + sqrtf(values[i] * values[i] + 1)) / 2;
}

/* A corrected model, averaged with the smoothed count of the class's own shots. The correction is
 * bounded and the count's weight grows with the shots, so a trivial task comes out at 1 and a large
 * one at its count, whatever the weights. */
static double class_accuracy(const fewcast_class_evidence *described, const float *outputs,
                             uint32_t shots) {
    double modelled = fewcast_logistic(described->anchor + fewcast_clamp(outputs[0], -12, 12));
    double prior_shots = 8 * exp(fewcast_clamp(outputs[1], -3, 3));
    double trust = prior_shots / (prior_shots + shots - 1);
    return fewcast_at_most(trust * modelled + (1 - trust) * described->smoothed, 1);
}

void fewcast_network_classes(const fewcast_weights *weights, const fewcast_evidence *evidence,
                             double *accuracies) {
    const fewcast_support *support = evidence->margins.support;
    float context[FEWCAST_WIDE_LAYER] = {0};
    add_layer(weights->context, evidence->inputs, FEWCAST_TASK_INPUTS, context, FEWCAST_WIDE_LAYER);
    for (size_t c = 0; c < support->ways; c++) {
        const fewcast_class_evidence *described = &evidence->classes[c];
        float wide[FEWCAST_WIDE_LAYER], narrow[FEWCAST_NARROW_LAYER] = {0};
        float outputs[FEWCAST_CLASS_OUTPUTS] = {0};
        for (size_t unit = 0; unit < FEWCAST_WIDE_LAYER; unit++)
            wide[unit] = context[unit];
        add_layer(weights->class_first, described->inputs, FEWCAST_CLASS_INPUTS, wide,
                  FEWCAST_WIDE_LAYER);
        activate(wide, FEWCAST_WIDE_LAYER);
        add_layer(weights->class_second, wide, FEWCAST_WIDE_LAYER, narrow, FEWCAST_NARROW_LAYER);
        activate(narrow, FEWCAST_NARROW_LAYER);
        add_layer(weights->class_last, narrow, FEWCAST_NARROW_LAYER, outputs,
                  FEWCAST_CLASS_OUTPUTS);
        size_t sharing = described->twins + 1;
        double won =
            sharing == support->ways ? 1 : class_accuracy(described, outputs, support->shots[c]);
        accuracies[c] = won / (double)sharing;
    }
}

/* Narrows the interval as the margins pass from 7 to 10 deviations, which real banks seldom reach
 * and the weights therefore do not know. */
static double saturation(const fewcast_evidence *evidence) {
    double guess = evidence->inputs[FEWCAST_TASK_GUESSES + FEWCAST_GUESS_OWN];
    return fewcast_clamp((2.8 - guess) / 0.3, 0.1, 1);
}

fewcast_task_outputs fewcast_network_task(const fewcast_weights *weights,
                                          const fewcast_evidence *evidence, double accuracy) {
    float inputs[FEWCAST_TASK_INPUTS + 1];
    float hidden[FEWCAST_NARROW_LAYER] = {0}, outputs[FEWCAST_TASK_OUTPUTS] = {0};
    for (size_t input = 0; input < FEWCAST_TASK_INPUTS; input++)
        inputs[input] = evidence->inputs[input];
    inputs[FEWCAST_TASK_INPUTS] = (float)sqrt(1 - fewcast_at_most(accuracy, 1));
    add_layer(weights->task_first, inputs, FEWCAST_TASK_INPUTS + 1, hidden, FEWCAST_NARROW_LAYER);
    activate(hidden, FEWCAST_NARROW_LAYER);
    add_layer(weights->task_last, hidden, FEWCAST_NARROW_LAYER, outputs, FEWCAST_TASK_OUTPUTS);

    double factors[FEWCAST_TASK_OUTPUTS];
    for (size_t output = 0; output < FEWCAST_TASK_OUTPUTS; output++)
        factors[output] = exp(fewcast_clamp(outputs[output], -4, 4));
    double ways = fewcast_at_most((double)evidence->margins.support->ways, FEWCAST_FITTED_WAYS);
    double unit = 0.5 * saturation(evidence) / sqrt(ways * evidence->shots);
    bool all_coincide = evidence->classes[0].twins + 1 == evidence->margins.support->ways;
    return (fewcast_task_outputs){
        .widths = {unit * fewcast_at_most(factors[0], 8), unit * fewcast_at_most(factors[1], 8)},
        .gain = all_coincide ? 0 : 2 * factors[2] / evidence->shots,
        .convergence = factors[3],
    };
}
