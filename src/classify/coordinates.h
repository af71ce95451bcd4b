/* The shots as points of their own span, in the features' units and about their mean. A linear
 * classifier with a penalty on its weights keeps them in that span, so it can be fitted in fewer
 * dimensions than there are shots, however many the features have. */
#ifndef FEWCAST_CLASSIFY_COORDINATES_H
#define FEWCAST_CLASSIFY_COORDINATES_H

#include "classify/linear.h"
#include "numerics/design.h"

typedef struct fewcast_coordinates {
    fewcast_design design;

    /* From the shots' products, where single precision resolves them: the Cholesky factor of the
     * products about the first shot, and each later shot's product with that one. */
    double *factor, *offsets;
    double *mean; /* of the factor's rows and the first shot */

    /* Otherwise from the rows, in double precision. */
    double *origin; /* dimensions */
    double *basis;  /* coordinates x dimensions; NULL for the features' own axes */
} fewcast_coordinates;

/* Sets training->coordinates, unless it is set. The arrays are taken from the training's arena. */
fewcast_status fewcast_find_coordinates(fewcast_training *training, fewcast_error *err);

/* The scores of any rows, from weights (ways x the design's stride) on the coordinates. */
fewcast_status fewcast_linear_from_coordinates(const fewcast_training *training,
                                               const double *weights, fewcast_linear *out,
                                               fewcast_error *err);

#endif
