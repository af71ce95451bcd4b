/* What was learnt from a calibration bank: named arrays of doubles, each for the whole bank or for
 * every cell of a grid of ways and shots. Cell w x shots.count + s is ways[w] at shots[s]. */
#ifndef FEWCAST_ESTIMATE_CALIBRATION_H
#define FEWCAST_ESTIMATE_CALIBRATION_H

#include "base/numbers.h"
#include "estimate/estimate.h"

enum { FEWCAST_ARRAY_NAME = 64 };
/* The per-cell array of the bank's mean true accuracy, which every calibration has. */
#define FEWCAST_MEAN_ACCURACY "mean_accuracy"

typedef enum { FEWCAST_PER_BANK, FEWCAST_PER_CELL } fewcast_array_scope;

typedef struct fewcast_calibration_array {
    char name[FEWCAST_ARRAY_NAME]; /* its variable in the file */
    fewcast_array_scope scope;
    size_t length;
    double *values; /* length, or cells x length; NaN where nothing could be fitted */
} fewcast_calibration_array;

/* One classifier's. A calibration of several is a list of these, which differ only in their
 * classifier and in the values of their arrays. */
typedef struct fewcast_calibration {
    /* As fewcast_classifier_canonical spells it; empty when it was made without naming one. */
    char classifier[FEWCAST_CLASSIFIER_NAME_SIZE];
    struct fewcast_calibration *next; /* owned */
    size_t unlabelled;                /* rows that each of its tasks had */
    size_t dimensions;
    fewcast_preprocess preprocess; /* fitted; banks that use the calibration get the same */
    fewcast_mds mds;
    fewcast_list ways, shots;
    fewcast_text estimators; /* the names it serves, parted by commas */
    fewcast_calibration_array *arrays;
    size_t array_count;
} fewcast_calibration;

/* Without arrays or estimators. Copies its arguments; `preprocess` may be NULL. */
fewcast_status fewcast_calibration_create(size_t dimensions, const fewcast_preprocess *preprocess,
                                          const fewcast_list *ways, const fewcast_list *shots,
                                          fewcast_calibration **out, fewcast_error *err);
/* Frees the whole list. */
void fewcast_calibration_free(fewcast_calibration *calibration);
/* Gives `last` a `next` that is like it, without arrays. */
fewcast_status fewcast_calibration_append(fewcast_calibration *last, const char *classifier,
                                          fewcast_error *err);

/* What task->calibration must be: the member of the list for this classifier. NULL when there is
 * none, and for NULL. */
const fewcast_calibration *fewcast_calibration_for(const fewcast_calibration *list,
                                                   const fewcast_classifier *classifier);
/* Fails, with the list's classifiers, where that gives NULL. */
fewcast_status fewcast_calibration_check_classifier(const fewcast_calibration *list,
                                                    const fewcast_classifier *classifier,
                                                    fewcast_error *err);
const char *fewcast_calibration_classifier(const fewcast_calibration *calibration);

static inline size_t fewcast_calibration_cells(const fewcast_calibration *calibration) {
    return calibration->ways.count * calibration->shots.count;
}

/* Adds an array full of NaN. `*values` lasts as long as the calibration. */
fewcast_status fewcast_calibration_add(fewcast_calibration *calibration, const char *name,
                                       fewcast_array_scope scope, size_t length, double **values,
                                       fewcast_error *err);
/* Fails unless there is such an array. Files can hold anything, so the shape is checked too. */
fewcast_status fewcast_calibration_get(const fewcast_calibration *calibration, const char *name,
                                       fewcast_array_scope scope, size_t length,
                                       const double **values, fewcast_error *err);

/* The cells around a task and their weights, which are positive and sum to 1: linear in log ways
 * and in the log of the harmonic mean of the shots. Outside the grid its edge is used. */
typedef struct fewcast_blend {
    size_t count;
    size_t cells[4];
    double weights[4];
} fewcast_blend;

fewcast_blend fewcast_calibration_blend(const fewcast_task *task);
double fewcast_harmonic_shots(const uint32_t *shots, size_t ways);
/* Writes the `length` values of a per-cell array of task->calibration, interpolated at the task.
 * Cells with NaN are passed over; the result is NaN when all around the task have it. */
fewcast_status fewcast_calibration_at(const fewcast_task *task, const char *name, size_t length,
                                      double *out, fewcast_error *err);

bool fewcast_calibration_serves(const fewcast_calibration *calibration, const char *estimator);
/* Fails unless the calibration suits features of `dimensions` and serves every estimator of
 * `list` that needs one. */
fewcast_status fewcast_calibration_check(const fewcast_calibration *calibration,
                                         const fewcast_estimators *list, size_t dimensions,
                                         fewcast_error *err);
/* Warns when tasks of these ways, or of `fewest_shots` to `most_shots` (harmonic means), lie
 * outside the grid. */
void fewcast_calibration_warn_outside(const fewcast_calibration *calibration, size_t ways,
                                      double fewest_shots, double most_shots,
                                      fewcast_warnings *warnings);

/* Warns when a bias in `list` was measured with another kind of MDS. */
void fewcast_calibration_warn_mds(const fewcast_calibration *calibration,
                                  const fewcast_estimators *list, fewcast_mds mds,
                                  fewcast_warnings *warnings);

/* Warns when an estimate of `list` depends on the unlabelled rows, and was calibrated on tasks with
 * another number of them. */
void fewcast_calibration_warn_unlabelled(const fewcast_calibration *calibration,
                                         const fewcast_estimators *list,
                                         const fewcast_classifier *classifier, size_t rows,
                                         fewcast_warnings *warnings);

/* Appends the whole list to `bytes`, for another rank of the same program. */
void fewcast_calibration_pack(const fewcast_calibration *calibration, fewcast_text *bytes);
fewcast_status fewcast_calibration_unpack(const void *bytes, fewcast_calibration **out,
                                          fewcast_error *err);
/* Of everything in it. */
uint64_t fewcast_calibration_hash(const fewcast_calibration *calibration);

/* What a calibration sweep recorded. NaN is missing. */
typedef struct fewcast_calibration_samples {
    size_t episodes;
    const float *true_accuracy; /* cells x episodes */
    const float *measures;      /* the calibrator's own: measure_count x cells x episodes */
} fewcast_calibration_samples;

typedef struct fewcast_cell_line {
    double mean_x, mean_y, slope;
} fewcast_cell_line;

/* Least squares of true accuracy on `x`, which is cells x episodes, over the cell's episodes where
 * both are finite. NaN without any. */
fewcast_cell_line fewcast_fit_cell_line(const fewcast_calibration_samples *samples, const float *x,
                                        size_t cell);

/* NaN stays NaN. */
static inline double fewcast_within_unit(double value) {
    return value < 0 ? 0 : value > 1 ? 1 : value;
}

/* How an estimator learns from a calibration bank. Its row in the table points to one. */
typedef struct fewcast_calibrator {
    bool always;                      /* it costs so little that every calibration serves it */
    const char *const *measure_names; /* variables of the sweep's result; unique in the program */
    size_t measure_count;
    /* May be NULL. Runs once, before the sweep, and adds per-bank arrays. They must not be in the
     * pool's own centre and scale, which other pools do not share. */
    fewcast_status (*learn)(const fewcast_pool *pool, fewcast_calibration *calibration,
                            fewcast_error *err);
    /* Writes measure_count values for a task; task->calibration holds what `learn` added. */
    fewcast_status (*measure)(fewcast_task *task, float *values, fewcast_error *err);
    /* Runs once, after the sweep, and adds arrays of either scope. */
    fewcast_status (*fit)(const fewcast_calibration_samples *samples,
                          fewcast_calibration *calibration, fewcast_error *err);
} fewcast_calibrator;

#endif
