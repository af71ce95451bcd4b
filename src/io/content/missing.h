/* Rows whose label is missing: an empty text, NaN or null. */
#ifndef FEWCAST_IO_CONTENT_MISSING_H
#define FEWCAST_IO_CONTENT_MISSING_H

#include "io/content/labels.h"

/* As fewcast_labels_finish, but those rows form a last class named "". */
fewcast_status fewcast_labels_finish_with_missing(const fewcast_labels *labels,
                                                  const fewcast_labels *class_names,
                                                  fewcast_bank *bank, fewcast_warnings *warnings,
                                                  fewcast_error *err);

#endif
