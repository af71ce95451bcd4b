/* The table of classifiers. */
#ifndef FEWCAST_CLASSIFY_TABLE_H
#define FEWCAST_CLASSIFY_TABLE_H

#include "classify/classifier.h"

/* NULL past the last. */
const fewcast_classifier *fewcast_classifier_at(size_t index);

/* Nearest class mean. */
static inline const fewcast_classifier *fewcast_default_classifier(void) {
    return fewcast_classifier_at(0);
}

#endif
