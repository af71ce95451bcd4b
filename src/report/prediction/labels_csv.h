/* A classification as CSV. */
#ifndef FEWCAST_REPORT_PREDICTION_LABELS_CSV_H
#define FEWCAST_REPORT_PREDICTION_LABELS_CSV_H

#include "predict/classification.h"

/* How every such file starts. A column `id` follows where the rows have ids. */
#define FEWCAST_LABELS_HEADER "row,label,probability"

void fewcast_write_labels_csv(const fewcast_classification *classification, fewcast_text *out);

#endif
