/* Calibrations as NetCDF files. */
#ifndef FEWCAST_IO_CALIBRATION_FILE_H
#define FEWCAST_IO_CALIBRATION_FILE_H

#include "estimate/calibration.h"

#define FEWCAST_CALIBRATION_TITLE "fewcast calibration"
/* The variable that holds the mean of a "center", from the step's place in the list. */
#define FEWCAST_STEP_MEAN "center_mean_%zu"
/* Format 2 adds the dimension `classifier` and the attribute `unlabelled`. A file that needs
 * neither is written in format 1, which 1.0.0 reads. */
enum { FEWCAST_CALIBRATION_FORMAT = 2 };

/* Where a calibration came from. It is stored for people, and never read back. */
typedef struct fewcast_calibration_origin {
    const char *bank;
    uint64_t bank_hash, episodes, seed;
} fewcast_calibration_origin;

/* Writes aside, syncs and renames: `path` holds the old file or the new. */
fewcast_status fewcast_calibration_write(const fewcast_calibration *calibration,
                                         const fewcast_calibration_origin *origin, const char *path,
                                         fewcast_error *err);
/* The caller frees `*out` with fewcast_calibration_free. Messages name `path`. */
fewcast_status fewcast_calibration_read(const char *path, fewcast_calibration **out,
                                        fewcast_error *err);

#endif
