/* What makes the public functions safe in another program. */
#ifndef FEWCAST_API_GUARD_H
#define FEWCAST_API_GUARD_H

#include <locale.h>

/* Numbers are read and written with a decimal point, whatever the caller's locale. Returns what to
 * give to fewcast_locale_leave. Other threads are not affected. */
locale_t fewcast_locale_enter(void);
void fewcast_locale_leave(locale_t before);

/* NetCDF and HDF5 have global state and no locks, so files are read by one thread at a time. */
void fewcast_files_lock(void);
void fewcast_files_unlock(void);

#endif
