/* Expected error reduction (Roy and McCallum 2001). The posterior stands in for the rows' labels,
 * and nearest class mean for the classifier, since one more shot then changes one score a row. */
#include "estimate/unlabelled/next_rows.h"

#include "base/memory.h"
#include "estimate/unlabelled/distinct.h"

/* The softness of the classifier's decisions, as a share of the mean lead of a row's best class. */
static const double SOFTNESS = 0.15;
/* A label near a boundary also corrects the posterior, which the expected gain takes as given. It
 * is worth this much accuracy on the boundary, and half of that at this share of the mean lead. */
static const float BOUNDARY_GAIN = 0.015F, BOUNDARY_WIDTH = 0.3F;
/* A row is tried in the classes that it has at least this probability of. */
static const float LIKELY = 0.1F;
/* A choice tries every row while that takes fewer passes over them in all, and else a part. */
enum { MOST_PASSES = 12 };

/* Arrays are ways x rows, unless they say otherwise. */
typedef struct {
    const fewcast_posterior *posterior;
    size_t ways, rows;
    float sharpness;
    float *shots, *norms; /* ways: the count, and the squared length of the sum of the shots */
    float *products;      /* with that sum */
    float *values;        /* of a right answer: the posterior over about twice the class's size */
    float *odds;          /* of the soft classifier */
    float *tops, *totals, *expected; /* rows: the best score, the sum of the odds, and the value */
    float *leads; /* rows: of the best score over the second, as a share of the mean lead */
    bool *taken;  /* rows */
} chooser;

static const float *products_with(const chooser *ch, size_t node) {
    const fewcast_graph *graph = &ch->posterior->graph;
    return graph->gram + node * fewcast_graph_nodes(graph) + graph->shots;
}

static float score_of(float product, float norm, float shots) {
    return (product - norm / (2 * shots)) / shots;
}

/* Near exp(x), and far cheaper. */
static inline float soft_odds(float x) {
    float root = 1 + (x < -15 ? -15 : x > 30 ? 30 : x) / 16;
    root *= root;
    root *= root;
    root *= root;
    return root * root;
}

/* Returns the mean lead of the best class over the second. */
static float score_rows(const chooser *ch) {
    float lead = 0;
    for (size_t i = 0; i < ch->rows; i++) {
        float best = -INFINITY, second = -INFINITY;
        for (size_t c = 0, at = i; c < ch->ways; c++, at += ch->rows) {
            float score = ch->odds[at] = score_of(ch->products[at], ch->norms[c], ch->shots[c]);
            second = fmaxf(second, fminf(score, best));
            best = fmaxf(best, score);
        }
        float total = 0, value = 0;
        for (size_t at = i; at < ch->ways * ch->rows; at += ch->rows) {
            total += ch->odds[at] = soft_odds((ch->odds[at] - best) * ch->sharpness);
            value += ch->odds[at] * ch->values[at];
        }
        ch->tops[i] = best;
        ch->totals[i] = total;
        ch->expected[i] = value / total;
        lead += (ch->leads[i] = best - second) / (float)ch->rows;
    }
    for (size_t i = 0; i < ch->rows; i++)
        ch->leads[i] /= lead + 1e-12F;
    return lead;
}

static float norm_with(const chooser *ch, size_t c, size_t row, float weight) {
    float own = products_with(ch, ch->posterior->graph.shots + row)[row];
    return ch->norms[c] + weight * (2 * ch->products[c * ch->rows + row] + weight * own);
}

/* The change in expected accuracy on the other rows, were `row` a shot of class c. */
static float gain_in_class(const chooser *ch, size_t row, size_t c) {
    const float *added = products_with(ch, ch->posterior->graph.shots + row);
    const float *products = ch->products + c * ch->rows, *odds = ch->odds + c * ch->rows;
    const float *values = ch->values + c * ch->rows;
    float norm = norm_with(ch, c, row, 1), shots = ch->shots[c] + 1, gain = 0;
#pragma omp simd reduction(+ : gain)
    for (size_t i = 0; i < ch->rows; i++) {
        float score = score_of(products[i] + added[i], norm, shots);
        float change = soft_odds((score - ch->tops[i]) * ch->sharpness) - odds[i];
        change = (uint32_t)i == (uint32_t)row ? 0 : change;
        gain += change * (values[i] - ch->expected[i]) / (ch->totals[i] + change + 1e-3F);
    }
    return gain;
}

static float expected_gain(const chooser *ch, size_t row) {
    float gain = 0;
    for (size_t c = 0; c < ch->ways; c++) {
        float p = fewcast_posterior_of(ch->posterior, c)[row];
        if (p >= LIKELY) gain += p * gain_in_class(ch, row, c);
    }
    float known = 1 - fewcast_posterior_of(ch->posterior, ch->ways)[row];
    return 2 * gain / (float)ch->ways +
           BOUNDARY_GAIN * known / (1 + ch->leads[row] / BOUNDARY_WIDTH);
}

/* The row's label is not known yet, so it joins each class by its posterior. */
static void take_row(const chooser *ch, size_t row) {
    const float *added = products_with(ch, ch->posterior->graph.shots + row);
    for (size_t c = 0; c < ch->ways; c++) {
        float weight = fewcast_posterior_of(ch->posterior, c)[row];
        ch->norms[c] = norm_with(ch, c, row, weight);
        ch->shots[c] += weight;
        ch->values[c * ch->rows + row] = 0;
        for (size_t i = 0; i < ch->rows; i++)
            ch->products[c * ch->rows + i] += weight * added[i];
    }
    ch->taken[row] = true;
}

static void start_class(const chooser *ch, size_t c) {
    const fewcast_graph *graph = &ch->posterior->graph;
    const float *posterior = fewcast_posterior_of(ch->posterior, c);
    for (size_t s = graph->first[c]; s < graph->first[c + 1]; s++) {
        ch->shots[c]++;
        for (size_t t = graph->first[c]; t < graph->first[c + 1]; t++)
            ch->norms[c] += graph->gram[s * fewcast_graph_nodes(graph) + t];
        for (size_t i = 0; i < ch->rows; i++)
            ch->products[c * ch->rows + i] += products_with(ch, s)[i];
    }
    float size = (float)ch->rows / (float)ch->ways;
    for (size_t i = 0; i < ch->rows; i++)
        size += posterior[i];
    for (size_t i = 0; i < ch->rows; i++)
        ch->values[c * ch->rows + i] = posterior[i] / size;
}

static bool start_chooser(const fewcast_posterior *posterior, fewcast_arena *arena, chooser *ch) {
    size_t ways = posterior->graph.ways, rows = posterior->graph.rows;
    *ch = (chooser){.posterior = posterior,
                    .ways = ways,
                    .rows = rows,
                    .shots = fewcast_arena_take_zeroed(arena, ways, sizeof(float)),
                    .norms = fewcast_arena_take_zeroed(arena, ways, sizeof(float)),
                    .products = fewcast_arena_take_zeroed(arena, ways * rows, sizeof(float)),
                    .values = fewcast_arena_take(arena, ways * rows, sizeof(float)),
                    .odds = fewcast_arena_take(arena, ways * rows, sizeof(float)),
                    .tops = fewcast_arena_take(arena, rows, sizeof(float)),
                    .totals = fewcast_arena_take(arena, rows, sizeof(float)),
                    .expected = fewcast_arena_take(arena, rows, sizeof(float)),
                    .leads = fewcast_arena_take(arena, rows, sizeof(float)),
                    .taken = fewcast_arena_take(arena, rows, sizeof(bool))};
    if (!ch->shots || !ch->norms || !ch->products || !ch->values || !ch->odds || !ch->tops ||
        !ch->totals || !ch->expected || !ch->leads || !ch->taken)
        return false;
    for (size_t c = 0; c < ways; c++)
        start_class(ch, c);
    ch->sharpness = 1 / ((float)SOFTNESS * score_rows(ch) + 1e-6F);
    return true;
}

/* The best of the next `tries` free rows from `*cursor`, or ch->rows when none is free. */
static size_t best_row(const chooser *ch, size_t tries, size_t *cursor) {
    size_t best = ch->rows;
    float most = 0;
    for (size_t looked = 0; looked < ch->rows && tries > 0; looked++) {
        size_t row = (*cursor)++ % ch->rows;
        if (ch->taken[row]) continue;
        float gain = expected_gain(ch, row);
        if (best == ch->rows || gain > most) {
            best = row;
            most = gain;
        }
        tries--;
    }
    return best;
}

typedef struct {
    uint32_t *places;
    size_t count;
    bool *listed; /* for each of task->unlabelled */
} choice;

static fewcast_status choose_in_batch(const fewcast_task *task, const fewcast_posterior *posterior,
                                      size_t count, choice *out, fewcast_error *err) {
    chooser ch;
    if (!start_chooser(posterior, task->arena, &ch)) return fewcast_out_of_memory(err);
    for (size_t i = 0; i < ch.rows; i++)
        ch.taken[i] = out->listed[posterior->batch.places[posterior->graph.places[i]]];
    fewcast_status status = FEWCAST_OK;
    for (size_t n = 0, cursor = 0; n < count && status == FEWCAST_OK; n++) {
        score_rows(&ch);
        size_t row = best_row(&ch, MOST_PASSES * ch.rows / count + 1, &cursor);
        if (row == ch.rows) break;
        take_row(&ch, row);
        uint32_t place = posterior->batch.places[posterior->graph.places[row]];
        out->listed[out->places[out->count++] = place] = true;
        status = fewcast_task_poll(task, err);
    }
    return status;
}

fewcast_status fewcast_unlabelled_choose(fewcast_task *task, size_t count, uint32_t *places,
                                         fewcast_error *err) {
    size_t total = task->unlabelled.count, batches = fewcast_row_batches(&task->unlabelled);
    if (count > total)
        return fewcast_fail(err, FEWCAST_BAD_INPUT,
                            "cannot choose %zu rows to label from %zu unlabelled ones", count,
                            total);
    fewcast_task *distinct = NULL;
    fewcast_status status = fewcast_distinct_posterior(task, &distinct, err);
    if (status != FEWCAST_OK) return status;
    choice made = {places, 0, fewcast_arena_take_zeroed(task->arena, total, sizeof(bool))};
    if (!made.listed) return fewcast_out_of_memory(err);
    fewcast_arena_mark mark = fewcast_arena_here(task->arena);
    for (size_t batch = 0; batch < batches && made.count < count && status == FEWCAST_OK; batch++) {
        fewcast_posterior posterior = *distinct->posterior;
        if (batch > 0)
            status =
                fewcast_posterior_run(&fewcast_fitted_posterior, distinct, batch, &posterior, err);
        /* A batch gives a fifth of its rows, or more if the later ones could not give the rest. */
        size_t left = count - made.count, unseen = total - batch * FEWCAST_BATCH_ROWS;
        size_t even = (left * FEWCAST_BATCH_ROWS + unseen - 1) / unseen;
        size_t share = fewcast_min(left, fewcast_max(FEWCAST_BATCH_ROWS / 5, even));
        if (status == FEWCAST_OK) status = choose_in_batch(task, &posterior, share, &made, err);
        fewcast_arena_rewind(task->arena, mark);
    }
    for (uint32_t place = 0; status == FEWCAST_OK && made.count < count; place++)
        if (!made.listed[place]) places[made.count++] = place;
    return status;
}
