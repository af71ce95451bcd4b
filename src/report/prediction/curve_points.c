#include "report/prediction/curve_points.h"

#include <math.h>

size_t fewcast_curve_points(const fewcast_curve *curve, double shots[FEWCAST_MOST_CURVE_POINTS]) {
    static const double steps[] = {1, 1.5, 2, 2.5, 3, 4, 5, 6, 7, 8, 9};
    if (isnan(curve->ceiling)) return 0;
    shots[0] = INFINITY;
    for (size_t c = 0; c < curve->ways; c++)
        shots[0] = fmin(shots[0], curve->shots[c]);
    double last = fmax(100, 10 * shots[0]);
    size_t count = 1;
    for (uint64_t decade = 1; (double)decade <= last; decade *= 10)
        for (size_t i = 0; i < sizeof steps / sizeof *steps; i++) {
            double next = floor((double)decade * steps[i]);
            if (next > shots[count - 1] && next <= last) shots[count++] = next;
        }
    return count;
}
