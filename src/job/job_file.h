/* Job files: "key = value" lines with the names of the flags, and [bank NAME] sections. */
#ifndef FEWCAST_JOB_JOB_FILE_H
#define FEWCAST_JOB_JOB_FILE_H

#include "job/settings.h"

/* Reads `text`, the UTF-8 content of the file at `path`, and changes it. Paths in `keys` are
 * relative to the working directory. */
fewcast_status fewcast_job_file_parse(unsigned command, const char *path, char *text,
                                      fewcast_settings *keys, fewcast_error *err);
/* Appends the job with its defaults spelt out and its paths absolute. */
void fewcast_job_file_format(const fewcast_job *job, fewcast_text *out);

#endif
