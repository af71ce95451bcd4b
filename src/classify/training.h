/* The shots of one step as classifiers fit to them, with the work that they share. Shots are
 * numbered class by class. */
#ifndef FEWCAST_CLASSIFY_TRAINING_H
#define FEWCAST_CLASSIFY_TRAINING_H

#include "classify/classifier.h"
#include "kernels/kernels.h"

typedef struct fewcast_training {
    const fewcast_fit_request *request;
    size_t ways;
    const uint32_t *sizes; /* a class: its shots */
    fewcast_row_list shots;
    uint32_t *classes; /* a shot */
    uint32_t *places;  /* a shot: its place among the rows of the support set */
    const struct fewcast_coordinates *coordinates; /* for the classifiers that need them */
    const fewcast_row_list *queries;               /* NULL while shots are held out */
    const fewcast_kernels *kernels;
    fewcast_arena *arena;
    uint32_t unconverged; /* fits so far */
    size_t iterations;    /* that the fit to all the shots took, if it iterates */
} fewcast_training;

/* Borrows `request`. The arrays are taken from `arena`. */
fewcast_status fewcast_training_init(fewcast_training *training, const fewcast_fit_request *request,
                                     fewcast_arena *arena, fewcast_error *err);
/* FEWCAST_STOPPED when the caller asks for that. */
fewcast_status fewcast_training_poll(const fewcast_training *training, fewcast_error *err);

/* The rows of the shots `held`, and the size of each class without them. Both lie in the arena.
 * False when out of memory. */
bool fewcast_training_split(const fewcast_training *training, const uint32_t *held, size_t count,
                            fewcast_row_list *rows, uint32_t **sizes);

/* The class with the highest of the scores, which are `stride` apart. Scores within rounding of
 * each other are a tie, which goes to the first. */
uint32_t fewcast_best_class(const double *scores, size_t ways, size_t stride);

static inline const float *fewcast_listed_row(const fewcast_row_list *list, size_t index) {
    return fewcast_vector(&list->vectors, list->rows[index]);
}

static inline fewcast_row_list fewcast_some_rows(const fewcast_row_list *list, size_t first,
                                                 size_t most) {
    size_t left = list->count - first;
    return (fewcast_row_list){list->vectors, list->rows + first, left < most ? left : most};
}

/* out (count x dimensions) = the rows less `origin`. */
void fewcast_widen_rows(const fewcast_row_list *list, const double *origin, double *out);

#endif
