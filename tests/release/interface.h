/* The C interface of release 1.0.0. It never changes.
 *
 * On its own it gives a program the binary interface that the release gave. After today's header,
 * the compiler refuses any declaration that has changed since. */
#ifndef FEWCAST_TESTS_RELEASE_INTERFACE_H
#define FEWCAST_TESTS_RELEASE_INTERFACE_H

#include <stddef.h>
#include <stdint.h>

#ifdef WITH_TODAYS_HEADERS
#include <fewcast/fewcast.h>
#else
typedef enum {
    FEWCAST_OK,
    FEWCAST_BAD_INPUT,
    FEWCAST_NO_MEMORY,
    FEWCAST_IO_ERROR,
    FEWCAST_STOPPED,
    FEWCAST_FAILED
} fewcast_status;
typedef enum { FEWCAST_OUTPUT_TEXT, FEWCAST_OUTPUT_JSON, FEWCAST_OUTPUT_HTML } fewcast_output;
typedef struct {
    char message[1024];
} fewcast_error;
#endif

_Static_assert(FEWCAST_OK == 0 && FEWCAST_BAD_INPUT == 1 && FEWCAST_NO_MEMORY == 2 &&
                   FEWCAST_IO_ERROR == 3 && FEWCAST_STOPPED == 4 && FEWCAST_FAILED == 5,
               "a status has another number");
_Static_assert(FEWCAST_OUTPUT_TEXT == 0 && FEWCAST_OUTPUT_JSON == 1 && FEWCAST_OUTPUT_HTML == 2,
               "an output has another number");
_Static_assert(sizeof(fewcast_error) == 1024 && offsetof(fewcast_error, message) == 0,
               "callers allocate the error, so its layout is fixed");

typedef struct fewcast_config fewcast_config;
typedef struct fewcast_features fewcast_features;
typedef struct fewcast_prediction fewcast_prediction;
typedef int fewcast_stop_fn(void *);

/* NOLINTBEGIN(readability-redundant-declaration, readability-named-parameter) */
const char *fewcast_version(void);
fewcast_status fewcast_config_create(fewcast_config **, fewcast_error *);
void fewcast_config_free(fewcast_config *);
fewcast_status fewcast_config_set(fewcast_config *, const char *, const char *, fewcast_error *);
void fewcast_config_set_stop(fewcast_config *, fewcast_stop_fn *, void *);
fewcast_status fewcast_features_read(const char *, const fewcast_config *, fewcast_features **,
                                     fewcast_error *);
fewcast_status fewcast_features_from_floats(const float *, size_t, size_t, const char *const *,
                                            const fewcast_config *, fewcast_features **,
                                            fewcast_error *);
fewcast_status fewcast_features_from_doubles(const double *, size_t, size_t, const char *const *,
                                             const fewcast_config *, fewcast_features **,
                                             fewcast_error *);
void fewcast_features_free(fewcast_features *);
size_t fewcast_features_rows(const fewcast_features *);
size_t fewcast_features_dimensions(const fewcast_features *);
size_t fewcast_features_classes(const fewcast_features *);
const char *fewcast_features_class_name(const fewcast_features *, size_t);
const uint32_t *fewcast_features_labels(const fewcast_features *);
const float *fewcast_features_values(const fewcast_features *);
const double *fewcast_features_offset(const fewcast_features *);
const char *fewcast_features_warning(const fewcast_features *, size_t);
fewcast_status fewcast_predict(const fewcast_features *, const fewcast_config *,
                               fewcast_prediction **, fewcast_error *);
fewcast_status fewcast_prediction_test(fewcast_prediction *, const fewcast_features *,
                                       fewcast_error *);
void fewcast_prediction_free(fewcast_prediction *);
double fewcast_prediction_accuracy(const fewcast_prediction *, const char *);
void fewcast_prediction_interval(const fewcast_prediction *, const char *, double *, double *);
double fewcast_prediction_davies_bouldin(const fewcast_prediction *);
double fewcast_prediction_measured(const fewcast_prediction *);
double fewcast_prediction_class_accuracy(const fewcast_prediction *, size_t);
double fewcast_prediction_confusion(const fewcast_prediction *, size_t, size_t);
double fewcast_prediction_accuracy_at(const fewcast_prediction *, double);
double fewcast_prediction_shots_for(const fewcast_prediction *, double);
int fewcast_prediction_suspect(const fewcast_prediction *, size_t, size_t *, size_t *);
const char *fewcast_prediction_warning(const fewcast_prediction *, size_t);
fewcast_status fewcast_prediction_render(fewcast_prediction *const *, size_t, fewcast_output,
                                         char **, fewcast_error *);
void fewcast_string_free(char *);
/* NOLINTEND(readability-redundant-declaration, readability-named-parameter) */

#endif
