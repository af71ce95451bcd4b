/* What the public functions share. fewcast_config is in job/, fewcast_prediction in predict/. */
#ifndef FEWCAST_API_HANDLES_H
#define FEWCAST_API_HANDLES_H

#include <locale.h>

#include "job/settings.h"
#include "predict/prediction.h"
#include "sweep/run.h"

struct fewcast_features {
    fewcast_user_rows rows;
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

/* The labelled rows, or all when none has a label. */
static inline const fewcast_bank *fewcast_features_bank(const fewcast_features *features) {
    return features->rows.labelled ? features->rows.labelled : features->rows.unlabelled;
}
void fewcast_take_warnings(fewcast_warnings *warnings, const fewcast_features *features);
/* Copies the support, and takes the unlabelled rows that `config` gives. The caller clears `out`,
 * on failure too. */
fewcast_status fewcast_user_data_make(const fewcast_features *support, const fewcast_config *config,
                                      fewcast_user_data *out, fewcast_error *err);
/* Gives the text to a caller, who frees it with fewcast_string_free, unless it has failed. */
fewcast_status fewcast_hand_over_text(fewcast_text *text, char **out, fewcast_error *err);

/* Numbers are read and written with a decimal point, whatever the caller's locale. Returns what to
 * give to fewcast_locale_leave. Other threads are not affected. */
locale_t fewcast_locale_enter(void);
void fewcast_locale_leave(locale_t before);

/* NetCDF and HDF5 have global state and no locks, so files are used by one thread at a time. */
void fewcast_files_lock(void);
void fewcast_files_unlock(void);

#endif
