/* The inside of the public handles. fewcast_config and fewcast_prediction are in predict/. */
#ifndef FEWCAST_API_HANDLES_H
#define FEWCAST_API_HANDLES_H

#include "predict/prediction.h"

struct fewcast_features {
    fewcast_bank *bank;
    char *path; /* NULL for a caller's arrays */
    fewcast_warnings warnings;
};

/* A copy that borrows what `config` owns; the defaults for NULL. */
fewcast_config fewcast_config_view(const fewcast_config *config);

/* The caller frees `*out` with fewcast_bank_free. */
fewcast_status fewcast_features_copy_bank(const fewcast_features *features, fewcast_bank **out,
                                          fewcast_error *err);

/* NULL, or why these predictions may not be comparable. */
const char *fewcast_ranking_caveat(fewcast_prediction *const *predictions, size_t count);

#endif
