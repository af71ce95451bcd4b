/* What the Gaussian model gives with all the data it could want: the queries as its shots. */
#include <math.h>

#include "estimate/gaussian.h"

fewcast_status fewcast_estimate_oracle(const fewcast_estimator *estimator, fewcast_task *task,
                                       fewcast_estimate *out, fewcast_error *err) {
    if (task->oracle && !isnan(*task->oracle)) {
        out->accuracy = *task->oracle;
        return FEWCAST_OK;
    }
    fewcast_arena_mark mark = fewcast_arena_here(task->arena);
    fewcast_episode of_queries = *task->episode;
    of_queries.steps = 1;
    of_queries.support = of_queries.queries;
    of_queries.support_start = of_queries.query_start;
    of_queries.shots = fewcast_arena_take(task->arena, of_queries.ways, sizeof(uint32_t));
    if (!of_queries.shots) return fewcast_out_of_memory(err);
    for (size_t c = 0; c < of_queries.ways; c++) {
        of_queries.shots[c] = of_queries.query_start[c + 1] - of_queries.query_start[c];
        if (of_queries.shots[c] == 0) return FEWCAST_OK;
    }
    fewcast_task fitted = {.pool = task->pool,
                           .episode = &of_queries,
                           .integrator = task->integrator,
                           .arena = task->arena};
    fewcast_status status = fewcast_estimate_gaussian(estimator, &fitted, out, err);
    fewcast_arena_rewind(task->arena, mark);
    if (task->oracle) *task->oracle = out->accuracy;
    return status;
}
