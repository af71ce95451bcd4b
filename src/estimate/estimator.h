/* The table of estimators, and lists of them. */
#ifndef FEWCAST_ESTIMATE_ESTIMATOR_H
#define FEWCAST_ESTIMATE_ESTIMATOR_H

#include "estimate/estimate.h"

/* The rows of the table, in the order to show them; NULL past the last. */
const fewcast_estimator *fewcast_estimator_at(size_t index);
size_t fewcast_estimator_count(void);
/* Fails, with the choices, unless `name` is a row's, or a row's followed by "+cal". */
fewcast_status fewcast_estimator_named(const char *name, fewcast_estimator *out,
                                       fewcast_error *err);

/* Reads names parted by commas or spaces. Replaces what `list` held. */
fewcast_status fewcast_estimators_parse(const char *text, fewcast_estimators *list,
                                        fewcast_error *err);
/* The index of the estimator called `name`, or list->count. */
size_t fewcast_estimators_find(const fewcast_estimators *list, const char *name);

/* Warns once of the estimators that do not serve some of these classifiers. */
void fewcast_estimators_warn_missing(const fewcast_estimators *list,
                                     const fewcast_classifier *classifiers, size_t count,
                                     fewcast_warnings *warnings);

/* Writes list->count estimates. Those that need queries or another classifier stay missing. */
fewcast_status fewcast_estimators_run(const fewcast_estimators *list, fewcast_task *task,
                                      fewcast_estimate *out, fewcast_error *err);
/* Writes the estimates of those that need queries. `of_queries` has them as its shots; it can serve
 * every step of the episode, and so is computed once. */
fewcast_status fewcast_estimators_run_on_queries(const fewcast_estimators *list,
                                                 const fewcast_task *task, fewcast_task *of_queries,
                                                 fewcast_estimate *out, fewcast_error *err);

#endif
