#include "estimate/fewcast/forecast.h"

#include "estimate/fewcast/evidence.h"

/* The model's opinion on where a class's errors go counts for this many observed errors. */
static const double MODEL_ERRORS = 2;

static void count_held_out_errors(const fewcast_margins *margins, size_t c, double *row) {
    const fewcast_support *support = margins->support;
    for (size_t i = support->first[c]; support->shots[c] > 1 && i < support->first[c + 1]; i++) {
        size_t winner = fewcast_held_out_winner(margins, c, i);
        row[winner] += winner != c;
    }
}

/* With one shot a class only the distances are known. */
static double threat_of(const fewcast_support *support, const fewcast_evidence *evidence, size_t c,
                        size_t rival) {
    size_t pair = c * support->ways + rival;
    if (support->distances[pair] <= 0) return 0;
    return evidence ? evidence->threats[pair] : pow(support->distances[pair], -4);
}

static void scale_to(double *row, size_t count, double total) {
    double sum = 0;
    for (size_t j = 0; j < count; j++)
        sum += row[j];
    for (size_t j = 0; sum > 0 && j < count; j++)
        row[j] = row[j] / sum * total;
}

static void fill_row(const fewcast_support *support, const fewcast_evidence *evidence, size_t c,
                     double accuracy, double *row) {
    size_t ways = support->ways, sharing = 0;
    for (size_t j = 0; j < ways; j++) {
        row[j] = threat_of(support, evidence, c, j);
        sharing += support->distances[c * ways + j] <= 0;
    }
    scale_to(row, ways, MODEL_ERRORS);
    if (evidence) count_held_out_errors(&evidence->margins, c, row);
    /* Classes with one mean split what it wins. */
    double won = sharing == ways ? 1 : fewcast_at_most(accuracy * (double)sharing, 1);
    scale_to(row, ways, 1 - won);
    for (size_t j = 0; j < ways; j++)
        if (support->distances[c * ways + j] <= 0)
            row[j] = j == c ? accuracy : (won - accuracy) / (double)(sharing - 1);
}

fewcast_status fewcast_forecast_confusion(fewcast_task *task, const fewcast_forecast *forecast,
                                          double *confusion, fewcast_error *err) {
    size_t ways = task->set->ways;
    for (size_t pair = 0; pair < ways * ways; pair++)
        confusion[pair] = NAN;
    if (isnan(forecast->estimate.accuracy)) return FEWCAST_OK;
    const fewcast_support *support = NULL;
    fewcast_status status = fewcast_task_support(task, &support, err);
    if (status != FEWCAST_OK) return status;

    fewcast_arena_mark mark = fewcast_arena_here(task->arena);
    fewcast_evidence evidence;
    bool has_evidence = support->most_shots > 1;
    if (has_evidence) status = fewcast_evidence_gather(support, task->arena, &evidence, err);
    for (size_t c = 0; status == FEWCAST_OK && c < ways; c++)
        fill_row(support, has_evidence ? &evidence : NULL, c, forecast->per_class[c],
                 confusion + c * ways);
    fewcast_arena_rewind(task->arena, mark);
    return status;
}
