#include "estimate/unlabelled/summary.h"

#include "estimate/unlabelled/distinct.h"

/* Each class has its shots to show that it exists. */
static const double PRIOR_ROWS = 0.25;

fewcast_status fewcast_unlabelled_summarise(fewcast_task *task, fewcast_unlabelled_summary *out,
                                            fewcast_error *err) {
    fewcast_task *distinct = NULL;
    fewcast_status status = fewcast_distinct_posterior(task, &distinct, err);
    if (status != FEWCAST_OK) return status;
    const fewcast_posterior *posterior = distinct->posterior;
    size_t ways = task->set->ways, sample = posterior->batch.list.count;
    double *sums = fewcast_arena_take_zeroed(task->arena, ways + 1, sizeof *sums), known = 0;
    if (!sums) return fewcast_out_of_memory(err);
    for (size_t c = 0; c <= ways; c++)
        for (size_t i = 0; i < sample; i++)
            sums[c] += fewcast_posterior_at(posterior, i, c);
    for (size_t c = 0; c < ways; c++)
        known += sums[c] + PRIOR_ROWS;
    for (size_t c = 0; c < ways; c++)
        sums[c] = (sums[c] + PRIOR_ROWS) / known;
    double count = sample > 0 ? (double)sample : 1;
    *out = (fewcast_unlabelled_summary){sample, sums, sums[ways] / count,
                                        (double)(sample - posterior->graph.rows) / count};
    return FEWCAST_OK;
}
