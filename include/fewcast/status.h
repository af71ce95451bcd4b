/* How every fewcast function reports failure. */
#ifndef FEWCAST_STATUS_H
#define FEWCAST_STATUS_H

#ifdef __cplusplus
extern "C" {
#endif

#if defined(__GNUC__)
#define FEWCAST_API __attribute__((visibility("default")))
#else
#define FEWCAST_API
#endif

typedef enum fewcast_status {
    FEWCAST_OK = 0,
    FEWCAST_BAD_INPUT = 1, /* the caller's arguments or files */
    FEWCAST_NO_MEMORY = 2,
    FEWCAST_IO_ERROR = 3, /* a read or write failed during the work */
    FEWCAST_STOPPED = 4,  /* the caller asked to stop */
    FEWCAST_FAILED = 5,   /* anything else */
    FEWCAST_NEEDS_MPI = 6 /* a sweep needs ScaLAPACK: see fewcast_sweep */
} fewcast_status;

/* Filled on failure with one sentence that names the cause. May be NULL wherever it is taken. */
typedef struct fewcast_error {
    char message[1024];
} fewcast_error;

#ifdef __cplusplus
}
#endif

#endif
