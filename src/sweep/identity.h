/* The identity of a planned job, as result/identity.h describes it. */
#ifndef FEWCAST_SWEEP_IDENTITY_H
#define FEWCAST_SWEEP_IDENTITY_H

#include "sweep/plan.h"

/* `preprocess` names each bank's steps. The caller checks out->failed. */
void fewcast_plan_identity(const fewcast_plan *plan, const char *const *preprocess,
                           fewcast_text *out);

#endif
