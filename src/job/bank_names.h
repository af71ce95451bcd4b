/* The names that tell a job's banks apart. */
#ifndef FEWCAST_JOB_BANK_NAMES_H
#define FEWCAST_JOB_BANK_NAMES_H

#include "job/job.h"

/* Names each unnamed bank after its file, with its folder or a number where two would be alike.
 * Fails when the user gave two banks one name. */
fewcast_status fewcast_name_banks(fewcast_bank_spec *banks, size_t count, fewcast_error *err);

#endif
