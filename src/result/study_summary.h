/* The averages and findings of a study of the paper's, from its result file. */
#ifndef FEWCAST_RESULT_STUDY_SUMMARY_H
#define FEWCAST_RESULT_STUDY_SUMMARY_H

#include "result/reader.h"
#include "study/studies.h"

typedef struct fewcast_study_summary {
    const fewcast_result *result; /* borrowed */
    const fewcast_paper_study *study;
    fewcast_average *averages; /* banks x ways x shots x measures; the owner frees it */
} fewcast_study_summary;

/* Leaves `study` and `averages` NULL when the result is not one of those studies. */
fewcast_status fewcast_study_summary_read(const fewcast_result *result, fewcast_study_summary *out,
                                          fewcast_error *err);

/* Borrows from the summary. */
fewcast_curves fewcast_study_summary_curves(const fewcast_study_summary *summary, size_t bank,
                                            size_t ways_index);

/* Adds the summary to a result whose values are written, if it is one of those studies. */
fewcast_status fewcast_study_summary_add(fewcast_netcdf *file, fewcast_error *err);

#endif
