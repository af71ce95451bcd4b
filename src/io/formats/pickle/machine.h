/* The pickle machine, protocols 2 to 5, after the opcodes that Python's pickletools describes.
 * Tuples and sets become lists, and long strings stay in the file. */
#ifndef FEWCAST_IO_FORMATS_PICKLE_MACHINE_H
#define FEWCAST_IO_FORMATS_PICKLE_MACHINE_H

#include "io/formats/pickle/pickle.h"

/* Reads the pickle at `position`, and moves past it. */
fewcast_status fewcast_pickle_load(fewcast_pickle *pickle, fewcast_node **out);

#endif
