/* Episodes listed outright, at four bytes a line. */
#ifndef FEWCAST_DATA_CATALOGUE_H
#define FEWCAST_DATA_CATALOGUE_H

#include <stddef.h>
#include <stdint.h>

/* An entry is a row's number, with one of these bits unless it is a shot. */
#define FEWCAST_QUERY_BIT 0x80000000U
#define FEWCAST_UNLABELLED_BIT 0x40000000U
#define FEWCAST_ROLE_BITS (FEWCAST_QUERY_BIT | FEWCAST_UNLABELLED_BIT)

/* Whoever fills the arrays frees them. */
typedef struct fewcast_catalogue {
    size_t episodes;
    uint64_t *start;   /* episode e has entries start[e] .. start[e + 1] - 1 */
    uint32_t *entries; /* rows of the bank's file, from 0, in the order listed */
} fewcast_catalogue;

#endif
