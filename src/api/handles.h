/* What the public functions share. fewcast_config is in job/, fewcast_prediction in predict/. */
#ifndef FEWCAST_API_HANDLES_H
#define FEWCAST_API_HANDLES_H

#include <locale.h>

#include "job/settings.h"
#include "predict/prediction.h"
#include "sweep/run.h"

struct fewcast_features {
    fewcast_bank *bank;
    char *path; /* NULL for a caller's arrays */
    fewcast_warnings warnings;
};

/* A copy that borrows what `config` owns; the defaults for NULL. */
fewcast_config fewcast_config_view(const fewcast_config *config);

/* The whole request of a command: its defaults, then the job file, which may be NULL, then what was
 * set in `given`. The caller clears `out`, on failure too. */
fewcast_status fewcast_config_resolve(const fewcast_config *given, unsigned command,
                                      const char *job_file, fewcast_config *out,
                                      fewcast_error *err);
/* Collective. fewcast_sweep or fewcast_calibrate, on any ranks. */
fewcast_status fewcast_run_command(const fewcast_ranks *ranks, unsigned command,
                                   const char *job_file, const fewcast_config *given,
                                   fewcast_error *err);

/* The caller frees `*out` with fewcast_bank_free. */
fewcast_status fewcast_features_copy_bank(const fewcast_features *features, fewcast_bank **out,
                                          fewcast_error *err);

/* NULL, or why these predictions may not be comparable. */
const char *fewcast_ranking_caveat(fewcast_prediction *const *predictions, size_t count);

/* Numbers are read and written with a decimal point, whatever the caller's locale. Returns what to
 * give to fewcast_locale_leave. Other threads are not affected. */
locale_t fewcast_locale_enter(void);
void fewcast_locale_leave(locale_t before);

/* NetCDF and HDF5 have global state and no locks, so files are used by one thread at a time. */
void fewcast_files_lock(void);
void fewcast_files_unlock(void);

#endif
