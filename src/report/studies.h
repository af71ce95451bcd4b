/* The section of a report on a study of the paper's. */
#ifndef FEWCAST_REPORT_STUDIES_H
#define FEWCAST_REPORT_STUDIES_H

#include "report/document.h"
#include "report/scan.h"
#include "result/study_summary.h"

/* The figures when `drawn`, then each bank's table and findings. The findings rest on all of the
 * result's shots, whichever the view shows. */
void fewcast_write_study(fewcast_document *document, const fewcast_view *view,
                         const fewcast_study_summary *summary, bool drawn);

#endif
