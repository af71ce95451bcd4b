/* An ordered list of steps applied to each row: "center", "l2" and "power=B". */
#ifndef FEWCAST_DATA_PREPROCESS_H
#define FEWCAST_DATA_PREPROCESS_H

#include "base/text.h"
#include "data/bank.h"

enum { FEWCAST_MAX_STEPS = 8 };

typedef enum { FEWCAST_STEP_CENTER, FEWCAST_STEP_L2, FEWCAST_STEP_POWER } fewcast_step_kind;

typedef struct fewcast_step {
    fewcast_step_kind kind;
    double power;
    double *mean; /* what "center" takes off; NULL until fitted */
} fewcast_step;

/* {0} is no preprocessing. */
typedef struct fewcast_preprocess {
    size_t count;
    size_t dimensions; /* of the means; 0 until fitted */
    fewcast_step steps[FEWCAST_MAX_STEPS];
} fewcast_preprocess;

/* Reads a list such as "power=0.5,center,l2". NULL, "" and "none" are the empty list. */
fewcast_status fewcast_preprocess_parse(const char *text, fewcast_preprocess *out,
                                        fewcast_error *err);
/* The form that fewcast_preprocess_parse reads. */
void fewcast_preprocess_format(const fewcast_preprocess *preprocess, fewcast_text *text);
/* Gives each "center" the mean of `bank` after the steps before it. */
fewcast_status fewcast_preprocess_fit(fewcast_preprocess *preprocess, const fewcast_bank *bank,
                                      fewcast_error *err);
/* Writes one row of `bank` after all the steps, which must be fitted. */
fewcast_status fewcast_preprocess_row(const fewcast_preprocess *preprocess,
                                      const fewcast_bank *bank, size_t row, double *out,
                                      fewcast_error *err);
void fewcast_preprocess_clear(fewcast_preprocess *preprocess);

#endif
