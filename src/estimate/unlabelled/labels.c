#include "estimate/unlabelled/labels.h"

#include "base/memory.h"
#include "classify/evaluate.h"
#include "estimate/unlabelled/distinct.h"
#include "estimate/unlabelled/row_model.h"

/* From the first batch. The others are samples of the same rows, so it holds for them too. */
static fewcast_status find_scalings(fewcast_task *task, fewcast_label_scaling **scalings,
                                    fewcast_error *err) {
    fewcast_row_evidence evidence;
    fewcast_model_output model;
    fewcast_status status = fewcast_row_evidence_gather(task, task->posterior, &evidence, err);
    if (status == FEWCAST_OK && !fewcast_row_model_run(&fewcast_fitted_row_weights, &evidence, 0,
                                                       task->arena, &model, scalings))
        return fewcast_out_of_memory(err);
    return status;
}

static void write_probabilities(const fewcast_posterior *posterior,
                                const fewcast_label_scaling *scalings, fewcast_row_labels *out) {
    for (size_t i = 0; i < posterior->batch.list.count; i++) {
        size_t place = posterior->batch.places[i], label = out->labels[place];
        out->probabilities[place] =
            fewcast_label_probability(&scalings[label], fewcast_posterior_at(posterior, i, label));
    }
}

fewcast_status fewcast_unlabelled_label(fewcast_task *task, fewcast_row_labels *out,
                                        fewcast_error *err) {
    const fewcast_row_list *all = &task->unlabelled;
    if (all->count == 0) return FEWCAST_OK;
    const fewcast_fit_request request = fewcast_task_request(task);
    fewcast_labelling found = {.labels = out->labels};
    fewcast_label_scaling *scalings = NULL;
    fewcast_status status =
        fewcast_classify(task->classifier, &request, all, &found, task->arena, err);
    out->unconverged = found.unconverged;
    fewcast_task *distinct = NULL;
    if (status == FEWCAST_OK) status = fewcast_distinct_posterior(task, &distinct, err);
    if (status == FEWCAST_OK) status = find_scalings(distinct, &scalings, err);
    fewcast_arena_mark mark = fewcast_arena_here(task->arena);
    for (size_t batch = 0; batch < fewcast_row_batches(all) && status == FEWCAST_OK; batch++) {
        fewcast_posterior posterior = *distinct->posterior;
        if (batch > 0)
            status =
                fewcast_posterior_run(&fewcast_fitted_posterior, distinct, batch, &posterior, err);
        if (status == FEWCAST_OK) write_probabilities(&posterior, scalings, out);
        fewcast_arena_rewind(task->arena, mark);
        if (status == FEWCAST_OK && out->progress)
            out->progress(out->progress_context,
                          fewcast_min((batch + 1) * FEWCAST_BATCH_ROWS, all->count), all->count);
    }
    return status;
}
