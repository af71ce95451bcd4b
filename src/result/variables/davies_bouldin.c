/* The Davies-Bouldin index of the support, recorded beside the estimators that predict from it. */
#include <math.h>

#include "estimate/davies_bouldin.h"
#include "result/variable.h"

bool fewcast_has_davies_bouldin(const fewcast_job *job, const fewcast_result_index *cell) {
    (void)cell;
    for (size_t e = 0; e < job->estimators.count; e++)
        if (job->estimators.items[e].needs_davies_bouldin) return true;
    return false;
}

double fewcast_record_davies_bouldin(fewcast_computed *computed,
                                     const fewcast_record_column *column) {
    double index = NAN;
    computed->status =
        fewcast_davies_bouldin(&fewcast_trial_of(computed, column)->task, &index, computed->err);
    return index;
}
