/* The paper's other experiments. Each is a sweep with measures of its own, and draws its findings
 * from their means. A new one is a file with a fewcast_paper_study and a row in studies.c. */
#ifndef FEWCAST_STUDY_STUDIES_H
#define FEWCAST_STUDY_STUDIES_H

#include "base/numbers.h"
#include "study/study.h"

/* One measure over the episodes of one (bank, ways, shots). NaN where there are too few. */
typedef struct fewcast_average {
    double mean, standard_error, ci95; /* of the finite values */
    uint64_t finite, infinite;
} fewcast_average;

/* All measures of one (bank, ways) against the shots. */
typedef struct fewcast_curves {
    uint32_t ways;
    const fewcast_list *shots;
    size_t measure_count;
    const fewcast_average *averages; /* shots x measures */
} fewcast_curves;

static inline const fewcast_average *fewcast_curves_at(const fewcast_curves *curves, size_t step,
                                                       size_t measure) {
    return &curves->averages[step * curves->measure_count + measure];
}

enum { FEWCAST_FINDINGS = 2 };

typedef struct fewcast_paper_study {
    fewcast_study study;
    const char *default_ways, *default_shots;
    bool may_be_infinite;
    fewcast_measure findings[FEWCAST_FINDINGS];
    /* Writes each finding, NaN where the curves do not give it. */
    void (*conclude)(const fewcast_curves *curves, double *findings);
} fewcast_paper_study;

/* The measures of `kl` are those of fewcast_covariance, in its order. */
extern const fewcast_paper_study fewcast_study_kl, fewcast_study_bias, fewcast_study_bound;

enum { FEWCAST_KL_OVERTAKES, FEWCAST_KL_RULE };

enum {
    FEWCAST_BIAS_DISTANCE,
    FEWCAST_BIAS_MEASURED,
    FEWCAST_BIAS_LEMMA,
    FEWCAST_BIAS_RESIDUAL,
    FEWCAST_BIAS_CLIPPED,
    FEWCAST_BIAS_MEASURES
};
enum { FEWCAST_BIAS_RATIO, FEWCAST_BIAS_LARGEST_GAP };

/* The first two also number the findings, which are their slopes. */
enum {
    FEWCAST_BOUND_TRUE_AXIS,
    FEWCAST_BOUND_UNCORRECTED,
    FEWCAST_BOUND_ERROR_RATE,
    FEWCAST_BOUND_MEASURES
};

/* NULL when `name`, which may be NULL, is none of them. */
const fewcast_paper_study *fewcast_paper_study_find(const char *name);

#endif
