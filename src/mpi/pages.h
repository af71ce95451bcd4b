/* Shared memory in huge pages. In small ones, every rank would fault on each 4 kB of a Gram matrix,
 * and miss the address cache on each row that it reads. */
#ifndef FEWCAST_MPI_PAGES_H
#define FEWCAST_MPI_PAGES_H

#include <stdbool.h>
#include <stddef.h>

/* Maps the object at a multiple of FEWCAST_HUGE_PAGE. NULL, with errno, on failure. */
void *fewcast_map_shared(int descriptor, size_t bytes);

/* Gives pages, huge where it can, to a range that starts at such a multiple. False when there is no
 * room or the kernel is too old; the range must then be reserved another way before it is used. */
bool fewcast_populate_shared(char *memory, size_t bytes);

#endif
