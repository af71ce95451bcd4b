#include "estimate/unlabelled/posterior.h"

#include <string.h>

#include "kernels/linalg.h"

enum { HIDDEN = FEWCAST_ROUND_HIDDEN, SUMMARIES = FEWCAST_SUMMARIES };

/* Arrays by outcome are outcomes x rows, unless they say otherwise. */
typedef struct {
    const fewcast_graph *graph;
    size_t rows, outcomes;
    const float *before;          /* the probabilities of the round before; zero at first */
    float *logits;                /* their logarithms, until the round replaces them */
    float *from_shots, *smoothed; /* outcomes x FEWCAST_SMOOTHERS x nodes */
    float *pooled;                /* outcomes: the sums of `before` */
    float usual_size, usual_rows; /* of a class: with its shots, and without */
    float *summaries;
    float *best_score, *best_ridge; /* rows */
    float *inputs, *hidden;         /* FEWCAST_ROUND_INPUTS x rows, and HIDDEN x rows */
} round_work;

static inline float larger(float a, float b) {
    return a > b ? a : b;
}

static float *smoothed_at(const round_work *w, size_t outcome, size_t smoother, size_t node) {
    return w->smoothed + (outcome * FEWCAST_SMOOTHERS + smoother) * fewcast_graph_nodes(w->graph) +
           node;
}

static float size_of(const round_work *w, size_t outcome) {
    return (float)fewcast_graph_shots(w->graph, outcome) + w->pooled[outcome];
}

static float dot(const float *a, const float *b, size_t count) {
    float sum = 0;
#pragma omp simd reduction(+ : sum)
    for (size_t i = 0; i < count; i++)
        sum += a[i] * b[i];
    return sum;
}

static float sum_of(const float *values, size_t count) {
    float sum = 0;
#pragma omp simd reduction(+ : sum)
    for (size_t i = 0; i < count; i++)
        sum += values[i];
    return sum;
}

static void smooth_shots(const round_work *w) {
    const fewcast_graph *graph = w->graph;
    size_t nodes = fewcast_graph_nodes(graph), lines = FEWCAST_SMOOTHERS * nodes;
    for (size_t line = 0; line < lines; line++)
        for (size_t c = 0; c < w->outcomes; c++)
            w->from_shots[c * lines + line] = sum_of(
                graph->smoothers + line * nodes + graph->first[c], fewcast_graph_shots(graph, c));
}

static void smooth_rows(round_work *w, bool rows_have_outcomes) {
    const fewcast_graph *graph = w->graph;
    size_t nodes = fewcast_graph_nodes(graph), lines = FEWCAST_SMOOTHERS * nodes;
    memcpy(w->smoothed, w->from_shots, w->outcomes * lines * sizeof *w->smoothed);
    if (rows_have_outcomes)
        fewcast_sgemm_add(FEWCAST_A_BT, w->outcomes, lines, w->rows, w->before, w->rows,
                          graph->smoothers + graph->shots, nodes, w->smoothed, lines);
    for (size_t c = 0; c < w->outcomes; c++)
        w->pooled[c] = sum_of(w->before + c * w->rows, w->rows);
    float known = sum_of(w->pooled, graph->ways), ways = (float)graph->ways;
    w->usual_size = ((float)graph->shots + known + w->pooled[graph->ways]) / ways + 0.3F;
    w->usual_rows = known / ways + 0.5F;
}

/* Also turns the rows' summed similarities into means, and scales the other smoothers to suit a
 * network. A row counts for nothing in the size of its own outcome. */
static void summarise(const round_work *w, size_t c) {
    const fewcast_graph *graph = w->graph;
    const float *before = w->before + c * w->rows;
    float *summary = w->summaries + c * SUMMARIES, size = size_of(w, c);
    size_t shots = fewcast_graph_shots(graph, c);
    memcpy(summary, graph->outcome_inputs + c * FEWCAST_OUTCOME_INPUTS,
           FEWCAST_OUTCOME_INPUTS * sizeof *summary);
    for (size_t which = 0; which < FEWCAST_SMOOTHERS; which++) {
        bool is_similarity = which == FEWCAST_SMOOTHER_SIMILARITY;
        float *values = smoothed_at(w, c, which, graph->shots);
        for (size_t i = 0; i < w->rows; i++)
            values[i] *= is_similarity ? 1 / (size + 0.3F - before[i]) : 3;
        float at_shots = sum_of(smoothed_at(w, c, which, graph->first[c]), shots) *
                         (is_similarity ? 1 / larger(size - 0.7F, 0.3F) : 3);
        float at_rows = dot(values, before, w->rows);
        summary[FEWCAST_SUMMARY_AT_SHOTS + which] = at_shots / larger((float)shots, 1);
        summary[FEWCAST_SUMMARY_AT_ROWS + which] = at_rows / (w->pooled[c] + 0.5F);
        if (is_similarity)
            summary[FEWCAST_SUMMARY_TIGHTNESS] = (at_rows + at_shots) / (size + 0.01F);
    }
    summary[FEWCAST_SUMMARY_CONFIDENCE] = 2 * dot(before, before, w->rows) / (w->pooled[c] + 0.5F);
    summary[FEWCAST_SUMMARY_LOG_SIZE] = logf((size + 0.3F) / w->usual_size);
    summary[FEWCAST_SUMMARY_LOG_ROWS] = logf((w->pooled[c] + 0.5F) / w->usual_rows);
}

static void find_best(const round_work *w) {
    for (size_t i = 0; i < w->rows; i++)
        w->best_score[i] = w->best_ridge[i] = -INFINITY;
    for (size_t c = 0; c < w->outcomes; c++) {
        const float *similar = smoothed_at(w, c, FEWCAST_SMOOTHER_SIMILARITY, w->graph->shots);
        const float *ridge = smoothed_at(w, c, FEWCAST_SMOOTHER_RIDGE, w->graph->shots);
        float level = w->summaries[c * SUMMARIES + FEWCAST_SUMMARY_TIGHTNESS] / 2;
        for (size_t i = 0; i < w->rows; i++)
            w->best_ridge[i] = larger(ridge[i], w->best_ridge[i]);
        for (size_t i = 0; c < w->graph->ways && i < w->rows; i++)
            w->best_score[i] = larger(similar[i] - level, w->best_score[i]);
    }
}

static void write_messages(const round_work *w, size_t c) {
    size_t rows = w->rows, shots = w->graph->shots;
    const float *similar = smoothed_at(w, c, FEWCAST_SMOOTHER_SIMILARITY, shots);
    const float *ridge = smoothed_at(w, c, FEWCAST_SMOOTHER_RIDGE, shots);
    const float *near = smoothed_at(w, c, FEWCAST_SMOOTHER_NEIGHBOURS, shots);
    const float *before = w->before + c * rows, *logs = w->logits + c * rows;
    float level = w->summaries[c * SUMMARIES + FEWCAST_SUMMARY_TIGHTNESS] / 2, size = size_of(w, c);
    for (size_t i = 0; i < rows; i++) {
        float *in = w->inputs + i, rarity = w->usual_size / (size + 0.3F - before[i]);
        in[FEWCAST_MESSAGE_SIMILARITY * rows] = similar[i];
        in[FEWCAST_MESSAGE_MEAN_MARGIN * rows] = larger(similar[i] - level - w->best_score[i], -10);
        in[FEWCAST_MESSAGE_RIDGE * rows] = ridge[i];
        in[FEWCAST_MESSAGE_RIDGE_MARGIN * rows] = ridge[i] - w->best_ridge[i];
        in[FEWCAST_MESSAGE_RIDGE_RELATIVE * rows] = ridge[i] * sqrtf(rarity);
        in[FEWCAST_MESSAGE_NEIGHBOURS * rows] = near[i];
        in[FEWCAST_MESSAGE_NEIGHBOURS_RELATIVE * rows] = logf(near[i] * rarity + 0.1F) / 2;
        in[FEWCAST_MESSAGE_PROBABILITY * rows] = 2 * before[i];
        in[FEWCAST_MESSAGE_LOG_PROBABILITY * rows] = larger(logs[i], -8) / 3;
    }
    memcpy(w->inputs + FEWCAST_MESSAGES * rows, fewcast_graph_pairs(w->graph, c, 0),
           FEWCAST_ROW_PAIR_INPUTS * rows * sizeof *w->inputs);
}

/* `summaries` holds those of the outcome, then those of the task. */
static void score_outcome(const fewcast_round_weights *weights, const float *summaries,
                          const round_work *w, size_t c) {
    float context[FEWCAST_ROUND_CONTEXT] = {0}, settings[2 * HIDDEN + 1] = {0};
    fewcast_add_layer(weights->context, summaries, 2 * SUMMARIES + 1, context,
                      FEWCAST_ROUND_CONTEXT);
    for (size_t unit = 0; unit < FEWCAST_ROUND_CONTEXT; unit++)
        context[unit] = larger(context[unit], 0);
    fewcast_add_layer(weights->settings, context, FEWCAST_ROUND_CONTEXT, settings, 2 * HIDDEN + 1);

    size_t rows = w->rows;
    write_messages(w, c);
    fewcast_sgemm(FEWCAST_AT_B, HIDDEN, rows, FEWCAST_ROUND_INPUTS, weights->pair, HIDDEN,
                  w->inputs, rows, w->hidden, rows);
    float *logits = w->logits + c * rows;
    for (size_t i = 0; i < rows; i++)
        logits[i] = settings[HIDDEN + HIDDEN];
    for (size_t unit = 0; unit < HIDDEN; unit++) {
        float bias = settings[unit] + weights->pair[(size_t)FEWCAST_ROUND_INPUTS * HIDDEN + unit];
        float gain = settings[HIDDEN + unit];
        for (size_t i = 0; i < rows; i++)
            logits[i] += gain * larger(w->hidden[unit * rows + i] + bias, 0);
    }
}

/* Softmax over the outcomes. The floor keeps probabilities clear of slow subnormal numbers. */
static void normalise(const round_work *w, float *out) {
    size_t rows = w->rows, end = w->outcomes * rows;
    for (size_t i = 0; i < rows; i++) {
        float top = -INFINITY, total = 0;
        if (w->graph->remote[w->graph->places[i]]) w->logits[end - rows + i] += 100;
        for (size_t at = i; at < end; at += rows)
            top = larger(w->logits[at], top);
        for (size_t at = i; at < end; at += rows)
            total += out[at] = expf(larger(w->logits[at] - top, -25));
        top += logf(total);
        for (size_t at = i; at < end; at += rows) {
            out[at] /= total;
            w->logits[at] -= top;
        }
    }
}

static void run_round(const fewcast_round_weights *weights, const round_work *w, float *out) {
    size_t ways = w->graph->ways;
    float summaries[2 * SUMMARIES + 1] = {0};
    for (size_t c = 0; c < w->outcomes; c++)
        summarise(w, c);
    for (size_t c = 0; c < ways; c++)
        for (size_t input = 0; input < SUMMARIES; input++)
            summaries[SUMMARIES + input] += w->summaries[c * SUMMARIES + input] / (float)ways;
    summaries[SUMMARIES + SUMMARIES] = 3 * w->pooled[ways] / (sum_of(w->pooled, w->outcomes) + 1);
    find_best(w);
    for (size_t c = 0; c < w->outcomes && w->rows > 0; c++) {
        memcpy(summaries, w->summaries + c * SUMMARIES, SUMMARIES * sizeof *summaries);
        score_outcome(weights, summaries, w, c);
    }
    normalise(w, out);
}

static bool start_work(const fewcast_posterior *posterior, fewcast_arena *arena, round_work *w) {
    const fewcast_graph *graph = &posterior->graph;
    size_t rows = graph->rows, outcomes = graph->ways + 1;
    size_t lines = FEWCAST_SMOOTHERS * fewcast_graph_nodes(graph);
    *w = (round_work){
        .graph = graph,
        .rows = rows,
        .outcomes = outcomes,
        .before = fewcast_arena_take_zeroed(arena, outcomes * rows, sizeof(float)),
        .logits = fewcast_arena_take_zeroed(arena, outcomes * rows, sizeof(float)),
        .from_shots = fewcast_arena_take(arena, outcomes * lines, sizeof(float)),
        .smoothed = fewcast_arena_take(arena, outcomes * lines, sizeof(float)),
        .pooled = fewcast_arena_take(arena, outcomes, sizeof(float)),
        .summaries = posterior->summaries,
        .best_score = fewcast_arena_take(arena, rows, sizeof(float)),
        .best_ridge = fewcast_arena_take(arena, rows, sizeof(float)),
        .inputs = fewcast_arena_take(arena, FEWCAST_ROUND_INPUTS * rows, sizeof(float)),
        .hidden = fewcast_arena_take(arena, HIDDEN * rows, sizeof(float)),
    };
    if (!w->before || !w->logits || !w->from_shots || !w->smoothed || !w->pooled ||
        !w->best_score || !w->best_ridge || !w->inputs || !w->hidden)
        return false;
    memcpy(w->inputs + (FEWCAST_ROUND_INPUTS - FEWCAST_ROW_INPUTS) * rows, graph->row_inputs,
           FEWCAST_ROW_INPUTS * rows * sizeof *w->inputs);
    smooth_shots(w);
    return true;
}

fewcast_status fewcast_posterior_run(const fewcast_posterior_weights *weights,
                                     const fewcast_task *task, size_t batch, fewcast_posterior *out,
                                     fewcast_error *err) {
    fewcast_arena *arena = task->arena;
    if (!fewcast_row_batch_take(&task->unlabelled, batch, arena, &out->batch))
        return fewcast_out_of_memory(err);
    fewcast_status status =
        fewcast_graph_build(task->set, task->step, &out->batch.list, arena, &out->graph, err);
    if (status != FEWCAST_OK) return status;
    size_t outcomes = task->set->ways + 1;
    out->rounds =
        fewcast_arena_take(arena, FEWCAST_ROUNDS * outcomes * out->graph.rows, sizeof(float));
    out->summaries = fewcast_arena_take(arena, outcomes * SUMMARIES, sizeof(float));
    fewcast_arena_mark mark = fewcast_arena_here(arena);
    round_work w;
    if (!out->rounds || !out->summaries || !start_work(out, arena, &w))
        return fewcast_out_of_memory(err);
    for (size_t round = 0; round < FEWCAST_ROUNDS && status == FEWCAST_OK; round++) {
        float *probabilities = fewcast_posterior_after(out, round, 0);
        smooth_rows(&w, round > 0 && w.rows > 0);
        run_round(&weights->rounds[round], &w, probabilities);
        w.before = probabilities;
        status = fewcast_task_poll(task, err);
    }
    fewcast_arena_rewind(arena, mark);
    return status;
}

fewcast_status fewcast_task_posterior(fewcast_task *task, const fewcast_posterior **out,
                                      fewcast_error *err) {
    if (!task->posterior) {
        fewcast_posterior *posterior = fewcast_arena_take(task->arena, 1, sizeof *posterior);
        if (!posterior) return fewcast_out_of_memory(err);
        fewcast_status status =
            fewcast_posterior_run(&fewcast_fitted_posterior, task, 0, posterior, err);
        if (status != FEWCAST_OK) return status;
        task->posterior = posterior;
    }
    *out = task->posterior;
    return FEWCAST_OK;
}

double fewcast_posterior_at(const fewcast_posterior *posterior, size_t row, size_t outcome) {
    const fewcast_graph *graph = &posterior->graph;
    size_t node = graph->node_of[row];
    if (node < graph->shots)
        return node >= graph->first[outcome] && node < graph->first[outcome + 1];
    return fewcast_posterior_of(posterior, outcome)[node - graph->shots];
}

double fewcast_posterior_seconds(const fewcast_shape *shape, double unlabelled) {
    double rows = fmin(unlabelled, FEWCAST_BATCH_ROWS), outcomes = shape->ways + 1;
    double nodes = rows + fmin(shape->ways * fmin(shape->mean_shots, 20), FEWCAST_BATCH_ROWS);
    double products =
        nodes * (nodes * nodes + FEWCAST_ROUNDS * FEWCAST_SMOOTHERS * rows * outcomes);
    double steps = 10 * nodes * nodes + 50 * FEWCAST_ROUNDS * rows * outcomes;
    return fewcast_products_seconds(nodes, shape->dimensions) + products / FEWCAST_PRODUCT_RATE +
           steps / FEWCAST_PLAIN_RATE;
}
