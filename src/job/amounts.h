/* Counts, sizes and times as people read them. */
#ifndef FEWCAST_JOB_AMOUNTS_H
#define FEWCAST_JOB_AMOUNTS_H

#include <stdint.h>

/* Returned by value, so that several can serve in one printf. */
typedef struct fewcast_amount {
    char text[32];
} fewcast_amount;

/* "49,000" */
fewcast_amount fewcast_amount_count(uint64_t count);
/* "24.6 MB" */
fewcast_amount fewcast_amount_bytes(double bytes);
/* "2.1 s", "3 min 20 s", "5 h 07 min" */
fewcast_amount fewcast_amount_time(double seconds);

#endif
