/* To be removed: include estimate/bias.h. */
#ifndef FEWCAST_ESTIMATE_CALIBRATED_H
#define FEWCAST_ESTIMATE_CALIBRATED_H

#include "estimate/bias.h"
#include "estimate/estimator.h"

#endif
