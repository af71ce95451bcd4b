#include "classify/queries.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "kernels/kernels.h"

enum { TILE = FEWCAST_QUERY_TILE };

static size_t count_tiles(const fewcast_queries *queries) {
    return (queries->all.count + TILE - 1) / TILE;
}

bool fewcast_queries_init(fewcast_queries *queries, const fewcast_support_set *set,
                          const fewcast_row_list *rows, fewcast_arena *arena) {
    *queries = (fewcast_queries){.all = *rows, .set = set};
    size_t tiles = count_tiles(queries);
    queries->lengths = fewcast_arena_take(arena, tiles * 2 * TILE, sizeof(double));
    for (size_t t = 0; queries->lengths && t < tiles; t++)
        queries->lengths[t * 2 * TILE] = NAN;
    return queries->lengths;
}

bool fewcast_queries_of_episode(fewcast_queries *queries, const fewcast_support_set *set,
                                const fewcast_count_request *request, size_t fits,
                                fewcast_arena *arena) {
    enum { MOST_KEPT = 1 << 25 };
    const fewcast_episode *episode = request->episode;
    fewcast_row_list rows = {set->vectors, episode->queries, episode->query_start[set->ways]};
    if (!fewcast_queries_init(queries, set, &rows, arena)) return false;
    queries->request = request;
    size_t products = count_tiles(queries) * set->start[set->ways] * TILE;
    if (fits == 1 || products > MOST_KEPT) return true;
    queries->products = fewcast_arena_take(arena, products, sizeof(float));
    queries->known =
        fewcast_arena_take_zeroed(arena, count_tiles(queries) * set->ways, sizeof(uint32_t));
    return queries->products && queries->known;
}

/* Copies the products of the `shots` from the bank's Gram matrix, a class of queries at a time. */
static void gather_products(const fewcast_queries *queries, const fewcast_training *training,
                            const uint32_t *shots, size_t count, float *const *rows) {
    const fewcast_count_request *request = queries->request;
    const fewcast_episode *episode = request->episode;
    const uint32_t *class_start = request->pool->class_start;
    const fewcast_kernels *kernels = fewcast_kernels_in_use();
    for (size_t own = 0; own < episode->ways; own++) {
        size_t first = fewcast_max(episode->query_start[own], queries->first);
        size_t end = fewcast_min(episode->query_start[own + 1], queries->first + TILE);
        if (first >= end) continue;
        size_t column_class = episode->classes[own];
        size_t stride = fewcast_gram_stride(request->gram, column_class);
        uint32_t places[TILE];
        for (size_t q = first; q < end; q++)
            places[q - first] = episode->queries[q] - class_start[column_class];
        for (size_t i = 0; i < count; i++) {
            size_t row_class = episode->classes[training->classes[shots[i]]];
            size_t row = training->shots.rows[shots[i]] - class_start[row_class];
            const float *block = fewcast_gram_block(request->gram, row_class, column_class);
            kernels->gather(block + row * stride, places, end - first,
                            rows[shots[i]] + first - queries->first);
        }
    }
}

static bool multiply_products(const fewcast_queries *queries, const fewcast_training *training,
                              const uint32_t *shots, size_t count, float *const *rows) {
    const fewcast_row_list *tile = &queries->tile;
    size_t width = tile->vectors.dimensions;
    bool in_place = rows[shots[count - 1]] == rows[shots[0]] + (count - 1) * TILE;
    float *products = in_place ? rows[shots[0]]
                               : fewcast_arena_take(training->arena, count * TILE, sizeof(float));
    uint32_t *listed = fewcast_arena_take(training->arena, count, sizeof *listed);
    if (!products || !listed) return false;
    for (size_t i = 0; i < count; i++)
        listed[i] = training->shots.rows[shots[i]];
    const fewcast_rows left = {training->shots.vectors.values, width, listed, count};
    const fewcast_rows right = {tile->vectors.values, width, tile->rows, tile->count};
    fewcast_kernels_in_use()->multiply(&left, &right, products, TILE);
    for (size_t i = 0; i < count && !in_place; i++)
        memcpy(rows[shots[i]], products + i * TILE, tile->count * sizeof(float));
    return true;
}

/* Points `rows` at the kept products, and lists the shots that have none yet. */
static size_t find_kept(const fewcast_queries *queries, const fewcast_training *training,
                        float **rows, uint32_t *missing) {
    const fewcast_support_set *set = queries->set;
    float *products = queries->products + queries->first * set->start[set->ways];
    uint32_t *known = queries->known + queries->first / TILE * set->ways;
    size_t count = 0;
    for (uint32_t i = 0; i < training->shots.count; i++) {
        size_t c = training->classes[i];
        rows[i] = products + (size_t)training->places[i] * TILE;
        if (training->places[i] < set->start[c] + known[c]) continue;
        missing[count++] = i;
        known[c]++;
    }
    return count;
}

const float *const *fewcast_queries_products(fewcast_queries *queries,
                                             const fewcast_training *training) {
    size_t count = training->shots.count;
    float **rows = fewcast_arena_take(training->arena, count, sizeof *rows);
    uint32_t *missing = fewcast_arena_take(training->arena, count, sizeof *missing);
    if (!rows || !missing) return NULL;
    if (queries->products) {
        count = find_kept(queries, training, rows, missing);
    } else {
        float *products = fewcast_arena_take(training->arena, count * TILE, sizeof *products);
        if (!products) return NULL;
        for (uint32_t i = 0; i < count; i++) {
            rows[i] = products + (size_t)i * TILE;
            missing[i] = i;
        }
    }
    size_t filled = queries->tile.count;
    for (size_t i = 0; i < count && filled % FEWCAST_CELLS; i++)
        memset(rows[missing[i]] + filled / FEWCAST_CELLS * FEWCAST_CELLS, 0,
               FEWCAST_CELLS * sizeof(float));
    if (queries->request && queries->request->gram)
        gather_products(queries, training, missing, count, rows);
    else if (count > 0 && !multiply_products(queries, training, missing, count, rows))
        return NULL;
    return (const float *const *)rows;
}

bool fewcast_queries_norms(fewcast_queries *queries, fewcast_arena *arena,
                           fewcast_query_norms *out) {
    double *norms = queries->lengths + 2 * queries->first;
    *out = (fewcast_query_norms){norms, norms + TILE};
    if (!isnan(norms[0])) return true;
    const fewcast_vectors *vectors = &queries->tile.vectors;
    size_t width = vectors->dimensions;
    double *points = fewcast_arena_take_zeroed(arena, 2 * width, sizeof *points);
    if (!points) return false;
    for (size_t j = 0; j < width; j++)
        points[width + j] = -vectors->centre[j] * vectors->scale;
    const fewcast_kernels *kernels = fewcast_kernels_in_use();
    for (size_t i = 0; i < queries->tile.count; i++) {
        const float *row = fewcast_listed_row(&queries->tile, i);
        norms[i] = kernels->scaled_distance(row, 1, points, width);
        norms[TILE + i] = kernels->scaled_distance(row, 1, points + width, width);
    }
    return true;
}

double fewcast_query_products_seconds(const fewcast_shape *shape, bool from_gram) {
    double shots = shape->ways * shape->most_shots;
    double rows = shape->ways * shape->queries + shots / 2;
    if (from_gram) return shots * rows / FEWCAST_PLAIN_RATE;
    return rows * shape->dimensions * (shots / FEWCAST_PRODUCT_RATE + 0.5 / FEWCAST_STREAM_RATE);
}
