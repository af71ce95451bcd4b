#include "estimate/unlabelled/nodes.h"

#include <assert.h>
#include <math.h>
#include <stdlib.h>
#include <xxhash.h>

#include "base/memory.h"
#include "kernels/linalg.h"

enum { MOST_SHOTS = 1000 };
/* A copy lies within this share of the mean squared distance between the shots. Independent rows
 * come that close by chance in few dimensions, so there only equal rows count. */
static const float NEAR = 0.003F, EQUAL = 1e-5F;
/* A row is remote at this multiple of the squared distance that rows are drawn in to. */
static const double REMOTE = 4;
enum { FEW_DIMENSIONS = 16 };
static const uint32_t NO_NODE = UINT32_MAX;

static void count_shots(const fewcast_support_set *set, size_t step, size_t class_shots,
                        fewcast_nodes *nodes) {
    size_t most = fewcast_min(class_shots, fewcast_max(MOST_SHOTS / set->ways, 2));
    nodes->first[0] = 0;
    for (size_t c = 0; c < set->ways; c++)
        nodes->first[c + 1] =
            nodes->first[c] + (uint32_t)fewcast_min(fewcast_shots_at(set, step)[c], most);
    nodes->shots = nodes->first[set->ways + 1] = nodes->first[set->ways];
}

typedef struct {
    uint64_t hash;
    uint32_t node;
} hashed_shot;

static int by_hash(const void *left, const void *right) {
    const hashed_shot *a = left, *b = right;
    return (a->hash > b->hash) - (a->hash < b->hash);
}

/* A row that equals a shot without a node gets the first node of its class, and others NO_NODE.
 * Such shots may be very many, so they are hashed and not multiplied. */
static bool match_later_shots(const fewcast_support_set *set, size_t step,
                              const fewcast_row_list *batch, fewcast_arena *arena,
                              const fewcast_nodes *nodes) {
    const uint32_t *shots = fewcast_shots_at(set, step);
    size_t bytes = set->vectors.dimensions * sizeof(float), count = 0;
    for (size_t c = 0; c < set->ways; c++)
        count += shots[c];
    count -= nodes->shots;
    hashed_shot *later = fewcast_arena_take(arena, count, sizeof *later), *next = later;
    if (!later) return false;
    for (size_t c = 0; c < set->ways; c++)
        for (size_t i = nodes->first[c + 1] - nodes->first[c]; i < shots[c]; i++)
            *next++ = (hashed_shot){XXH3_64bits(fewcast_shot(set, c, i), bytes), nodes->first[c]};
    qsort(later, count, sizeof *later, by_hash);
    for (size_t i = 0; i < batch->count; i++) {
        const float *row = fewcast_vector(&batch->vectors, batch->rows[i]);
        const hashed_shot key = {count > 0 ? XXH3_64bits(row, bytes) : 0, 0};
        const hashed_shot *found = bsearch(&key, later, count, sizeof key, by_hash);
        nodes->node_of[i] = found ? found->node : NO_NODE;
    }
    return true;
}

/* Writes row - centre, and returns its squared length. */
static double subtract(const float *row, const float *centre, size_t width, float *out) {
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (size_t j = 0; j < width; j++) {
        out[j] = row[j] - centre[j];
        sum += (double)out[j] * out[j];
    }
    return sum;
}

static void scale(float *values, size_t count, double factor) {
    for (size_t i = 0; i < count; i++)
        values[i] *= (float)factor;
}

/* Writes the shots and the batch about the shots' mean, in units of the shots' spread. A row far
 * outside them is drawn in, or it would set the origin and the scale of all the others. Few shots
 * may lie close together by chance, so they allow more. */
static void gather(const fewcast_support_set *set, const fewcast_nodes *nodes,
                   const fewcast_row_list *batch, float *centre, float *out) {
    size_t width = set->vectors.dimensions;
    for (size_t c = 0; c < set->ways; c++)
        for (size_t i = 0; i < nodes->first[c + 1] - nodes->first[c]; i++)
            fewcast_kernels_in_use()->add_row(fewcast_shot(set, c, i), width, centre);
    scale(centre, width, 1 / (double)nodes->shots);
    double freedom = (double)nodes->shots - 1, variance = 0;
    float *next = out;
    for (size_t c = 0; c < set->ways; c++)
        for (size_t i = 0; i < nodes->first[c + 1] - nodes->first[c]; i++, next += width)
            variance += subtract(fewcast_shot(set, c, i), centre, width, next) / freedom;
    if (!(variance > 1e-30)) variance = 1;
    scale(out, nodes->shots * width, 1 / sqrt(variance));
    double farthest = 8 + 60 / freedom;
    for (size_t i = 0; i < batch->count; i++, next += width) {
        double length =
            subtract(fewcast_vector(&batch->vectors, batch->rows[i]), centre, width, next);
        scale(next, width, 1 / sqrt(fmax(variance, length / farthest)));
        nodes->remote[i] = width >= FEW_DIMENSIONS && length > REMOTE * farthest * variance;
    }
}

/* Lists in `kept` the shots, and the rows that copy nothing before them. */
static void drop_copies(const float *gram, size_t count, float limit, fewcast_nodes *nodes,
                        uint32_t *kept, float *norms) {
    size_t found = 0;
    for (size_t i = 0; i < count; i++) {
        if (i >= nodes->shots && nodes->node_of[i - nodes->shots] != NO_NODE) continue;
        const float *products = gram + i * count;
        size_t node = i < nodes->shots ? found : 0;
        while (node < found && products[i] + norms[node] - 2 * products[kept[node]] > limit)
            node++;
        if (i >= nodes->shots) nodes->node_of[i - nodes->shots] = (uint32_t)node;
        if (node < found) continue;
        if (i >= nodes->shots) nodes->places[nodes->rows++] = (uint32_t)(i - nodes->shots);
        norms[found] = products[i];
        kept[found++] = (uint32_t)i;
    }
}

static void centre_products(float *gram, size_t count, float *means) {
    float mean = 0, trace = 0;
    for (size_t i = 0; i < count; i++) {
        float sum = 0;
#pragma omp simd reduction(+ : sum)
        for (size_t j = 0; j < count; j++)
            sum += gram[i * count + j];
        means[i] = sum / (float)count;
        mean += means[i] / (float)count;
        trace += gram[i * count + i] / (float)count;
    }
    float factor = trace - mean > 1e-6F ? 1 / (trace - mean) : 0;
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j < count; j++)
            gram[i * count + j] = (gram[i * count + j] - (means[i] + means[j]) + mean) * factor;
}

bool fewcast_nodes_choose(const fewcast_support_set *set, size_t step, size_t class_shots,
                          const fewcast_row_list *batch, fewcast_arena *arena, fewcast_nodes *out) {
    *out = (fewcast_nodes){.first = fewcast_arena_take(arena, set->ways + 2, sizeof(uint32_t)),
                           .node_of = fewcast_arena_take(arena, batch->count, sizeof(uint32_t)),
                           .places = fewcast_arena_take(arena, batch->count, sizeof(uint32_t)),
                           .remote = fewcast_arena_take(arena, batch->count, sizeof(bool))};
    if (!out->first || !out->node_of || !out->places || !out->remote) return false;
    count_shots(set, step, class_shots, out);
    size_t count = out->shots + batch->count, width = set->vectors.dimensions;
    float *gram = out->gram = fewcast_arena_take(arena, count * count, sizeof *gram);
    fewcast_arena_mark mark = fewcast_arena_here(arena);
    float *vectors = fewcast_arena_take(arena, count * width, sizeof *vectors);
    float *centre = fewcast_arena_take_zeroed(arena, width, sizeof *centre);
    float *scratch = fewcast_arena_take(arena, count, sizeof *scratch);
    uint32_t *kept = fewcast_arena_take(arena, count, sizeof *kept);
    if (!gram || !vectors || !centre || !scratch || !kept ||
        !match_later_shots(set, step, batch, arena, out))
        return false;

    gather(set, out, batch, centre, vectors);
    const fewcast_rows all = {vectors, width, NULL, count};
    fewcast_products_both_ways(&all, &all, gram, count, gram, count);
    drop_copies(gram, count, 2 * (width < FEW_DIMENSIONS ? EQUAL : NEAR), out, kept, scratch);
    size_t nodes = out->shots + out->rows;
    for (size_t i = 0; nodes < count && i < nodes; i++)
        for (size_t j = 0; j < nodes; j++)
            gram[i * nodes + j] = gram[kept[i] * count + kept[j]];
    centre_products(gram, nodes, scratch);
    fewcast_arena_rewind(arena, mark);
    return true;
}

/* A value that at least `wanted` + 1 nodes reach: one of the maxima of LANES interleaved groups.
 * Few nodes pass it, which spares the search most of its unpredictable branches. */
static float bound_nearest(const float *similarities, const float *offsets, size_t count,
                           size_t wanted) {
    enum { LANES = 32 };
    if (count < LANES) return -INFINITY;
    float maxima[LANES], bound = -INFINITY;
    for (size_t lane = 0; lane < LANES; lane++)
        maxima[lane] = similarities[count - LANES + lane] - offsets[count - LANES + lane];
    for (size_t first = count % LANES; first + LANES < count; first += LANES)
        for (size_t lane = 0; lane < LANES; lane++) {
            float value = similarities[first + lane] - offsets[first + lane];
            maxima[lane] = value > maxima[lane] ? value : maxima[lane];
        }
    uint32_t reaching[LANES] = {0};
    for (size_t other = 0; other < LANES; other++)
#pragma omp simd
        for (size_t lane = 0; lane < LANES; lane++)
            reaching[lane] += maxima[other] >= maxima[lane];
    for (size_t lane = 0; lane < LANES; lane++) {
        float value = reaching[lane] > wanted ? maxima[lane] : -INFINITY;
        bound = value > bound ? value : bound;
    }
    return bound;
}

size_t fewcast_nearest_nodes(const float *similarities, const float *offsets, size_t count,
                             size_t node, uint32_t *nearest, size_t wanted) {
    assert(wanted > 0 && wanted <= FEWCAST_MOST_NEIGHBOURS);
    enum { STRIP = 256 };
    float closeness[FEWCAST_MOST_NEIGHBOURS] = {0};
    float bound = bound_nearest(similarities, offsets, count, wanted);
    size_t found = 0;
    uint32_t passed[STRIP] = {0};
    for (size_t first = 0; first < count; first += STRIP) {
        size_t candidates = 0;
        for (size_t j = first; j < fewcast_min(first + STRIP, count); j++) {
            passed[candidates] = (uint32_t)j;
            candidates += similarities[j] - offsets[j] >= bound;
        }
        for (size_t i = 0; i < candidates; i++) {
            float value = similarities[passed[i]] - offsets[passed[i]];
            if (passed[i] == node || (found == wanted && value <= closeness[wanted - 1])) continue;
            size_t place = found < wanted ? found++ : wanted - 1;
            for (; place > 0 && closeness[place - 1] < value; place--) {
                closeness[place] = closeness[place - 1];
                nearest[place] = nearest[place - 1];
            }
            closeness[place] = value;
            nearest[place] = passed[i];
        }
    }
    return found;
}
