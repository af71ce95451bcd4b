/* Classifiers as users name them: "logistic", "logistic:C=0.316", "knn:k=5". */
#ifndef FEWCAST_CLASSIFY_NAMES_H
#define FEWCAST_CLASSIFY_NAMES_H

#include "classify/classifier.h"

fewcast_status fewcast_classifier_parse(const char *name, fewcast_classifier *out,
                                        fewcast_error *err);
/* Names are parted by commas or spaces, and "all" stands for every row of the table. A name that
 * is repeated counts once. Replaces what `list` held, unless it fails. */
fewcast_status fewcast_classifiers_parse(const char *text, fewcast_classifiers *list,
                                         fewcast_error *err);

/* The one spelling of all names that mean this classifier: parameters in the row's order, in one
 * form, and only those that differ from the default. */
void fewcast_classifier_canonical(const fewcast_classifier *classifier,
                                  char name[FEWCAST_CLASSIFIER_NAME_SIZE]);
/* The row of the table that it was made from. */
const fewcast_classifier *fewcast_classifier_row(const fewcast_classifier *classifier);

#endif
