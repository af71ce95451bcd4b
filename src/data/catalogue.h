/* Episodes listed outright, at four bytes a line. */
#ifndef FEWCAST_DATA_CATALOGUE_H
#define FEWCAST_DATA_CATALOGUE_H

#include <stddef.h>
#include <stdint.h>

/* Set in an entry whose row is a query. */
#define FEWCAST_QUERY_BIT 0x80000000U

/* Whoever fills the arrays frees them. */
typedef struct fewcast_catalogue {
    size_t episodes;
    uint64_t *start;   /* episode e has entries start[e] .. start[e + 1] - 1 */
    uint32_t *entries; /* rows of the bank's file, from 0, in the order listed */
} fewcast_catalogue;

#endif
