#include "classify/table.h"

/* ROW(x) stands for the fewcast_x_classifier of that classifier's file. The first is the default.
 */
#define CLASSIFIERS(ROW)                                                                           \
    ROW(ncm)                                                                                       \
    ROW(cosine) ROW(logistic) ROW(logistic_balanced) ROW(ridge) ROW(lda) ROW(knn) ROW(soft_kmeans)

#define DECLARE(NAME) extern const fewcast_classifier fewcast_##NAME##_classifier;
#define ADDRESS(NAME) &fewcast_##NAME##_classifier,
CLASSIFIERS(DECLARE)
static const fewcast_classifier *const TABLE[] = {CLASSIFIERS(ADDRESS)};

const fewcast_classifier *fewcast_classifier_at(size_t index) {
    return index < sizeof TABLE / sizeof(const fewcast_classifier *) ? TABLE[index] : NULL;
}
