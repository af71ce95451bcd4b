/* A bank as a file: NetCDF-4, or NumPy's .npz. Both hold `features` (float32, or float64 for a
 * bank with an offset), `labels` (positions in the class order) and `class_names`. */
#ifndef FEWCAST_IO_BANK_FILE_H
#define FEWCAST_IO_BANK_FILE_H

#include "data/bank.h"

enum { FEWCAST_BANK_FORMAT = 1 };

/* Writes .npz if `path` ends so, and else NetCDF, whose `source` attribute says where the bank came
 * from. The path gets the whole file or keeps what it had. */
fewcast_status fewcast_bank_write(const fewcast_bank *bank, const char *source, const char *path,
                                  fewcast_error *err);

/* Writes to `path` directly. Returns 0, or an errno value. */
int fewcast_bank_write_npz(const fewcast_bank *bank, const char *path);

#endif
