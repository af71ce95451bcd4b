/* The constructors that a pickle may name, and Python's own among them. */
#ifndef FEWCAST_IO_FORMATS_PICKLE_CONSTRUCTORS_H
#define FEWCAST_IO_FORMATS_PICKLE_CONSTRUCTORS_H

#include "io/formats/pickle/pickle.h"

/* `out` is a new node. */
fewcast_status fewcast_pickle_global(fewcast_pickle *pickle, const char *module, const char *name,
                                     fewcast_node *out);
fewcast_status fewcast_pickle_call(fewcast_pickle *pickle, const fewcast_node *callee,
                                   const fewcast_node *arguments, fewcast_node *out);

#endif
