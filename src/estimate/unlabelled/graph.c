#include "estimate/unlabelled/graph.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "estimate/unlabelled/nodes.h"
#include "kernels/linalg.h"

/* Cosines are taken with this added to each squared length, so that a node near the mean does not
 * get a direction from its noise. */
static const float LENGTH_OFFSET = 0.3F;
static const float RIDGE = 0.3F;
/* A class gives this many shots, or as many as it has rows. More would cost much and add little. */
enum { CLASS_SHOTS = 20 };
enum { NEIGHBOURS = FEWCAST_MOST_NEIGHBOURS, DENSITY_NEIGHBOURS = 3 };

/* Returns the standard deviation of the cosines of distinct nodes. */
static float find_cosines(const float *gram, size_t count, float *factors, float *cosines) {
    for (size_t i = 0; i < count; i++)
        factors[i] = sqrtf((1 + LENGTH_OFFSET) / (gram[i * count + i] + LENGTH_OFFSET));
    double squares = 0;
    for (size_t i = 0; i < count; i++) {
        float *row = cosines + i * count, sum = 0;
#pragma omp simd reduction(+ : sum)
        for (size_t j = 0; j < count; j++) {
            row[j] = gram[i * count + j] * (factors[i] * factors[j]);
            sum += row[j] * row[j];
        }
        squares += sum - row[i] * row[i];
    }
    return (float)sqrt(fmax(squares / (double)(count * count), 1e-4));
}

/* With A the inverse of the kernel plus the ridge, leaving out node i predicts it with the weights
 * -A_ij / A_ii (Rasmussen and Williams 2006, eq. 5.12). The kernel is (1 + cosine)^4. */
static bool fill_ridge(const float *cosines, size_t count, float *out) {
    double contrast = 0;
    for (size_t i = 0; i < count; i++) {
        float *row = out + i * count, sum = 0;
#pragma omp simd reduction(+ : sum)
        for (size_t j = 0; j < count; j++) {
            float square = (1 + cosines[i * count + j]) * (1 + cosines[i * count + j]);
            row[j] = square * square;
            sum += row[j];
        }
        contrast += (row[i] - sum / (float)count) / (float)count;
    }
    for (size_t i = 0; i < count; i++)
        out[i * count + i] += RIDGE * (float)fmax(contrast, 1);
    if (!fewcast_invert_positive(count, out)) return false;
    for (size_t i = 0; i < count; i++) {
        float *row = out + i * count, factor = -1 / row[i];
        for (size_t j = 0; j < count; j++)
            row[j] *= factor;
        row[i] = 0;
    }
    return true;
}

/* The neighbour of rank r weighs 1 / r, in both directions. Also writes each row's density. */
static void fill_neighbours(const float *cosines, float spread, float *halves,
                            const fewcast_graph *graph) {
    size_t count = fewcast_graph_nodes(graph);
    float *out = fewcast_graph_smoother(graph, FEWCAST_SMOOTHER_NEIGHBOURS);
    float *densities = graph->row_inputs + FEWCAST_ROW_DENSITY * graph->rows;
    memset(out, 0, count * count * sizeof *out);
    for (size_t i = 0; i < count; i++)
        halves[i] = cosines[i * count + i] / 2;
    for (size_t i = 0; i < count; i++) {
        uint32_t nearest[NEIGHBOURS];
        size_t found =
            fewcast_nearest_nodes(cosines + i * count, halves, count, i, nearest, NEIGHBOURS);
        for (size_t rank = 0; rank < found; rank++) {
            out[i * count + nearest[rank]] += 1 / (float)(rank + 1);
            out[nearest[rank] * count + i] += 1 / (float)(rank + 1);
            if (i >= graph->shots && rank < DENSITY_NEIGHBOURS)
                densities[i - graph->shots] +=
                    cosines[i * count + nearest[rank]] / (DENSITY_NEIGHBOURS * spread);
        }
    }
    for (float *row = out; row < out + count * count; row += count) {
        float sum = 0;
#pragma omp simd reduction(+ : sum)
        for (size_t j = 0; j < count; j++)
            sum += row[j];
        for (size_t j = 0; j < count; j++)
            row[j] *= 1 / sum;
    }
}

static void describe_class_rows(const float *gram, float spread, const fewcast_graph *graph,
                                size_t c) {
    size_t count = fewcast_graph_nodes(graph);
    const float *similarities = fewcast_graph_smoother(graph, FEWCAST_SMOOTHER_SIMILARITY);
    float *scores = fewcast_graph_pairs(graph, c, FEWCAST_PAIR_MEAN_MARGIN);
    float *nearest = fewcast_graph_pairs(graph, c, FEWCAST_PAIR_SHOT_MARGIN);
    float *means = fewcast_graph_pairs(graph, c, FEWCAST_PAIR_SIMILARITY);
    float weight = 1 / (float)fewcast_graph_shots(graph, c);
    for (size_t i = 0; i < graph->rows; i++)
        nearest[i] = -INFINITY;
    for (size_t s = graph->first[c]; s < graph->first[c + 1]; s++) {
        const float *products = gram + s * count,
                    *similar = similarities + s * count + graph->shots;
        float with_mean = 0;
        for (size_t t = graph->first[c]; t < graph->first[c + 1]; t++)
            with_mean += weight * products[t];
        for (size_t i = 0; i < graph->rows; i++) {
            scores[i] += (products[graph->shots + i] - with_mean / 2) * (weight / spread);
            nearest[i] = similar[i] > nearest[i] ? similar[i] : nearest[i];
            means[i] += weight * similar[i];
        }
    }
}

/* Takes each row's best class from that input of all its classes, and writes it to `best`. */
static void subtract_best(const fewcast_graph *graph, size_t input, float *best) {
    memcpy(best, fewcast_graph_pairs(graph, 0, input), graph->rows * sizeof *best);
    for (size_t c = 1; c < graph->ways; c++) {
        const float *values = fewcast_graph_pairs(graph, c, input);
        for (size_t i = 0; i < graph->rows; i++)
            best[i] = values[i] > best[i] ? values[i] : best[i];
    }
    for (size_t c = 0; c < graph->ways; c++) {
        float *values = fewcast_graph_pairs(graph, c, input);
        for (size_t i = 0; i < graph->rows; i++)
            values[i] = values[i] - best[i] > -10 ? values[i] - best[i] : -10;
    }
}

static void describe_rows(const float *gram, float spread, const fewcast_graph *graph) {
    for (size_t c = 0; c < graph->ways; c++)
        describe_class_rows(gram, spread, graph, c);
    float *lengths = graph->row_inputs + FEWCAST_ROW_LENGTH * graph->rows;
    subtract_best(graph, FEWCAST_PAIR_MEAN_MARGIN, lengths);
    subtract_best(graph, FEWCAST_PAIR_SHOT_MARGIN,
                  graph->row_inputs + FEWCAST_ROW_BEST_SHOT * graph->rows);
    for (size_t i = 0; i < graph->rows; i++)
        lengths[i] = logf(gram[(graph->shots + i) * (fewcast_graph_nodes(graph) + 1)] + 0.1F);
}

static void describe_outcome(float spread, const fewcast_graph *graph, size_t c) {
    const float *similarities = fewcast_graph_smoother(graph, FEWCAST_SMOOTHER_SIMILARITY);
    float *inputs = graph->outcome_inputs + c * FEWCAST_OUTCOME_INPUTS;
    float shots = (float)fewcast_graph_shots(graph, c), ways = (float)graph->ways;
    inputs[FEWCAST_OUTCOME_LOG_WAYS] = logf(fminf(ways, 100) / 5);
    inputs[FEWCAST_OUTCOME_LOG_ROWS] = logf((float)graph->rows / ways + 0.5F) / 2 - 1;
    inputs[FEWCAST_OUTCOME_LOG_SPREAD] = logf(spread) + 2;
    inputs[FEWCAST_OUTCOME_IS_FOREIGN] = (float)(c == graph->ways);
    if (c == graph->ways) return;
    float within = 0, between = 0;
    for (size_t s = graph->first[c]; s < graph->first[c + 1]; s++)
        for (size_t t = 0; t < graph->shots; t++)
            *(t >= graph->first[c] && t < graph->first[c + 1] ? &within : &between) +=
                similarities[s * fewcast_graph_nodes(graph) + t];
    between /= shots * ((float)graph->shots - shots);
    inputs[FEWCAST_OUTCOME_INVERSE_SHOTS] = 1 / shots;
    inputs[FEWCAST_OUTCOME_LOG_SHOTS] = logf(fminf(shots, 50)) / 2;
    inputs[FEWCAST_OUTCOME_COHESION] = shots > 1 ? within / (shots * (shots - 1)) - between : 0;
    inputs[FEWCAST_OUTCOME_OVERLAP] = between;
}

/* The node's mean similarity to the shots of the class that it resembles most, itself left out. */
static float best_resemblance(const fewcast_graph *graph, size_t node) {
    const float *similarities = fewcast_graph_smoother(graph, FEWCAST_SMOOTHER_SIMILARITY) +
                                node * fewcast_graph_nodes(graph);
    float best = -INFINITY;
    for (size_t c = 0; c < graph->ways; c++) {
        float sum = 0, others = 0;
        for (size_t s = graph->first[c]; s < graph->first[c + 1]; s++) {
            sum += similarities[s];
            others += (float)(s != node);
        }
        if (others > 0 && sum > best * others) best = sum / others;
    }
    return best;
}

/* Rows of the classes resemble the shots as much as the shots resemble each other, and foreign rows
 * less. So the foreign outcome gets each row's resemblance as a standard score among the shots'. */
static void describe_foreign(const fewcast_graph *graph) {
    float count = 0, sum = 0, squares = 0;
    for (size_t c = 0; c < graph->ways; c++)
        for (size_t s = graph->first[c];
             fewcast_graph_shots(graph, c) > 1 && s < graph->first[c + 1]; s++) {
            float value = best_resemblance(graph, s);
            count++;
            sum += value;
            squares += value * value;
        }
    float mean = count > 0 ? sum / count : 0;
    float deviation = sqrtf((fmaxf(squares - sum * mean, 0) + 1) / (count + 1));
    float *resemblances = fewcast_graph_pairs(graph, graph->ways, FEWCAST_PAIR_SIMILARITY);
    float *scores = fewcast_graph_pairs(graph, graph->ways, FEWCAST_PAIR_MEAN_MARGIN);
    float *inputs = graph->outcome_inputs + graph->ways * FEWCAST_OUTCOME_INPUTS;
    for (size_t i = 0; i < graph->rows; i++) {
        resemblances[i] = best_resemblance(graph, graph->shots + i);
        if (count == 0) continue;
        scores[i] = fminf(fmaxf((resemblances[i] - mean) / deviation, -5), 2);
        inputs[FEWCAST_OUTCOME_COHESION] += 2 * scores[i] / (float)graph->rows;
        inputs[FEWCAST_OUTCOME_OVERLAP] += 5 * (float)(scores[i] < -1.2F) / (float)graph->rows;
    }
}

fewcast_status fewcast_graph_build(const fewcast_support_set *set, size_t step,
                                   const fewcast_row_list *batch, fewcast_arena *arena,
                                   fewcast_graph *out, fewcast_error *err) {
    fewcast_nodes nodes;
    size_t class_shots = fewcast_max(CLASS_SHOTS, batch->count / set->ways);
    if (!fewcast_nodes_choose(set, step, class_shots, batch, arena, &nodes))
        return fewcast_out_of_memory(err);
    size_t count = nodes.shots + nodes.rows, outcomes = set->ways + 1;
    *out = (fewcast_graph){
        set->ways,
        nodes.shots,
        nodes.rows,
        nodes.first,
        nodes.node_of,
        nodes.places,
        nodes.remote,
        nodes.gram,
        fewcast_arena_take(arena, FEWCAST_SMOOTHERS * count * count, sizeof(float)),
        fewcast_arena_take_zeroed(arena, outcomes * FEWCAST_ROW_PAIR_INPUTS * nodes.rows,
                                  sizeof(float)),
        fewcast_arena_take_zeroed(arena, FEWCAST_ROW_INPUTS * nodes.rows, sizeof(float)),
        fewcast_arena_take_zeroed(arena, outcomes * FEWCAST_OUTCOME_INPUTS, sizeof(float)),
    };
    float *scratch = fewcast_arena_take(arena, count, sizeof *scratch);
    if (!out->smoothers || !out->pair_inputs || !out->row_inputs || !out->outcome_inputs ||
        !scratch)
        return fewcast_out_of_memory(err);

    float *cosines = fewcast_graph_smoother(out, FEWCAST_SMOOTHER_SIMILARITY);
    float spread = find_cosines(nodes.gram, count, scratch, cosines);
    if (!fill_ridge(cosines, count, fewcast_graph_smoother(out, FEWCAST_SMOOTHER_RIDGE)))
        return fewcast_fail(err, FEWCAST_FAILED, "the kernel of %zu rows has no inverse", count);
    fill_neighbours(cosines, spread, scratch, out);
    for (size_t i = 0; i < count * count; i++)
        cosines[i] *= 1 / spread;
    for (size_t i = 0; i < count; i++)
        cosines[i * count + i] = 0;
    describe_rows(nodes.gram, spread, out);
    for (size_t c = 0; c < outcomes; c++)
        describe_outcome(spread, out, c);
    describe_foreign(out);
    return FEWCAST_OK;
}
