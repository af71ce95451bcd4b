/* The margin of a point between classes c and j is |x - m_j|^2 - |x - m_c|^2. These are its moments
 * for new points of class c, as far as the shots tell them. */
#ifndef FEWCAST_ESTIMATE_FEWCAST_MARGINS_H
#define FEWCAST_ESTIMATE_FEWCAST_MARGINS_H

#include "classify/support.h"
#include "estimate/fewcast/scalar.h"

typedef struct fewcast_margins {
    const fewcast_support *support;
    double *offsets; /* rows: the part of a shot's held-out margin that no rival changes */
    double *scatter; /* ways x ways: sum of squared deviations of c's held-out margins from j */
    double trace;    /* pooled trace(S); positive */
    double spread;   /* pooled variance of a margin, over the squared length of its axis */
} fewcast_margins;

/* Some class must have two shots. The arrays are taken from `arena`. */
fewcast_status fewcast_margins_measure(const fewcast_support *support, fewcast_arena *arena,
                                       fewcast_margins *out, fewcast_error *err);

/* The margin that a shot, whose class has at least two, would have had as a query. */
static inline double fewcast_held_out_margin(const fewcast_margins *margins, size_t shot,
                                             size_t rival) {
    const fewcast_support *support = margins->support;
    return margins->offsets[shot] - 2 * support->products[rival * support->rows + shot] +
           support->mean_products[rival * (support->ways + 1)];
}

/* The class that would have won that shot of `class_index` as a query. */
size_t fewcast_held_out_winner(const fewcast_margins *margins, size_t class_index, size_t shot);

/* What the error of a class's mean adds to its squared distances. */
static inline double fewcast_mean_noise(const fewcast_support *support, size_t class_index) {
    return support->traces[class_index] / support->shots[class_index];
}

/* Unbiased, and the mean of the class's held-out margins. */
static inline double fewcast_mean_margin(const fewcast_support *support, size_t class_index,
                                         size_t rival) {
    return support->distances[class_index * support->ways + rival] -
           2 * fewcast_mean_noise(support, class_index);
}

/* R, kept from vanishing where two means lie closer than their own errors by chance. */
static inline double fewcast_axis_length(const fewcast_support *support, size_t a, size_t b) {
    double noise = fewcast_mean_noise(support, a) + fewcast_mean_noise(support, b);
    return fewcast_at_least(support->distances[a * support->ways + b], noise / 4);
}

#endif
