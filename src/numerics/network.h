/* The forward pass of small dense networks. tools/fit/network.py trains them. */
#ifndef FEWCAST_NUMERICS_NETWORK_H
#define FEWCAST_NUMERICS_NETWORK_H

#include <assert.h>
#include <math.h>
#include <stddef.h>

enum { FEWCAST_WIDEST_LAYER = 128 };

/* The floats of a layer: a row of weights for each input, then a row of biases. */
#define FEWCAST_LAYER(INPUTS, OUTPUTS) (((INPUTS) + 1) * (OUTPUTS))

/* Adds the layer's outputs to `out`. Inline, so that constant sizes unroll. */
static inline void fewcast_add_layer(const float *restrict layer, const float *restrict in,
                                     size_t in_count, float *restrict out, size_t out_count) {
    assert(out_count <= FEWCAST_WIDEST_LAYER);
    float sums[FEWCAST_WIDEST_LAYER];
    for (size_t o = 0; o < out_count; o++)
        sums[o] = out[o] + layer[in_count * out_count + o];
    for (size_t i = 0; i < in_count; i++)
        for (size_t o = 0; o < out_count; o++)
            sums[o] += in[i] * layer[i * out_count + o];
    for (size_t o = 0; o < out_count; o++)
        out[o] = sums[o];
}

/* Squareplus, a smooth rectifier that needs no exponential. */
static inline void fewcast_activate(float *values, size_t count) {
    for (size_t i = 0; i < count; i++)
        values[i] = (values[i] + sqrtf(values[i] * values[i] + 1)) / 2;
}

#endif
