#include "sweep/truth.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "kernels/linalg.h"
#include "sweep/tile.h"

void fewcast_largest_norms(const fewcast_pool *pool, float *class_norms) {
    for (size_t c = 0; c < pool->classes; c++) {
        float largest = 0;
        for (size_t row = pool->class_start[c]; row < pool->class_start[c + 1]; row++) {
            const float *values = fewcast_pool_row(pool, row);
            float norm = 0;
#pragma omp simd reduction(+ : norm)
            for (size_t j = 0; j < pool->dimensions; j++)
                norm += values[j] * values[j];
            largest = fmaxf(largest, norm);
        }
        class_norms[c] = sqrtf(largest);
    }
}

static const uint32_t *shots_at(const fewcast_truth_request *request, size_t step) {
    return request->episode->shots + (request->first_step + step) * request->episode->ways;
}

/* `squared_sum` is the squared norm of the sum of the class's shots. */
static void set_level(fewcast_scorer *scorer, size_t step, size_t c, double squared_sum) {
    double weight = 1.0 / shots_at(scorer->request, step)[c];
    size_t place = step * scorer->request->episode->ways + c;
    scorer->weights[place] = (float)weight;
    scorer->levels[place] = (float)(squared_sum * weight * weight / 2);
}

static fewcast_status keep_going(const fewcast_truth_request *request, fewcast_error *err) {
    if (!request->poll || !request->poll(request->poll_context)) return FEWCAST_OK;
    return fewcast_fail(err, FEWCAST_STOPPED, "stopped");
}

/* `places` are the class's support rows, counted from its first row. */
static void levels_from_gram(fewcast_scorer *scorer, size_t c, const uint32_t *places) {
    const fewcast_truth_request *request = scorer->request;
    size_t class_index = request->episode->classes[c];
    const float *block = fewcast_gram_block(request->gram, class_index, class_index);
    size_t stride = fewcast_gram_stride(request->gram, class_index);
    double squared_sum = 0;
    for (size_t step = 0, shot = 0; step < request->steps; step++) {
        for (; shot < shots_at(request, step)[c]; shot++) {
            const float *row = block + places[shot] * stride;
            double earlier = 0;
#pragma omp simd reduction(+ : earlier)
            for (size_t i = 0; i < shot; i++)
                earlier += row[places[i]];
            squared_sum += 2 * earlier + row[places[shot]];
        }
        set_level(scorer, step, c, squared_sum);
    }
}

/* Copies the products of the shots of `own` with those of the classes up to it, and their mirror
 * image. */
static void copy_support_gram(const fewcast_scorer *scorer, size_t own, const uint32_t *places) {
    const fewcast_truth_request *request = scorer->request;
    const fewcast_episode *episode = request->episode;
    const uint32_t *start = episode->support_start;
    size_t rows = start[episode->ways];
    size_t shots = start[own + 1] - start[own];
    size_t stride = fewcast_gram_stride(request->gram, episode->classes[own]);
    float *columns = request->support_gram + start[own];
    for (size_t c = 0; c <= own; c++) {
        const float *block =
            fewcast_gram_block(request->gram, episode->classes[c], episode->classes[own]);
        for (size_t i = start[c]; i < start[c + 1]; i++)
            scorer->kernels->gather(block + places[i] * stride, places + start[own], shots,
                                    columns + i * rows);
    }
    scorer->kernels->transpose(columns, rows, start[own], shots,
                               request->support_gram + start[own] * rows, rows);
}

static fewcast_status count_from_gram(fewcast_scorer *scorer, fewcast_error *err) {
    const fewcast_truth_request *request = scorer->request;
    const fewcast_episode *episode = request->episode;
    const fewcast_pool *pool = request->pool;
    const uint32_t *start = episode->support_start;
    uint32_t *places = fewcast_arena_take(scorer->arena, start[episode->ways], sizeof *places);
    const float **bases = fewcast_arena_take(scorer->arena, episode->ways, sizeof *bases);
    if (!places || !bases) return fewcast_out_of_memory(err);
    for (size_t c = 0; c < episode->ways; c++) {
        for (size_t i = start[c]; i < start[c + 1]; i++)
            places[i] = episode->support[i] - pool->class_start[episode->classes[c]];
        levels_from_gram(scorer, c, places + start[c]);
    }
    fewcast_status status = FEWCAST_OK;
    for (size_t own = request->first_class; own < request->end_class; own++) {
        size_t class_index = episode->classes[own];
        size_t size = fewcast_pool_class_size(pool, class_index);
        fewcast_terms terms = {bases, places, start, shots_at(request, 0),
                               fewcast_gram_stride(request->gram, class_index)};
        for (size_t done = 0; done < size && status == FEWCAST_OK; done += scorer->width) {
            for (size_t c = 0; c < episode->ways; c++)
                bases[c] =
                    fewcast_gram_block(request->gram, episode->classes[c], class_index) + done;
            fewcast_tile tile = {own, fewcast_min(scorer->width, size - done), NULL,
                                 (uint32_t)(pool->class_start[class_index] + done)};
            status = fewcast_score_tile(scorer, &terms, &tile, err);
        }
        if (request->support_gram) copy_support_gram(scorer, own, places);
    }
    return status;
}

/* Without a Gram matrix there is one term for each class and step: the product of the queries with
 * the sum of the shots that the step adds. */
typedef struct {
    fewcast_scorer *scorer;
    fewcast_terms terms;
    size_t term_count;
    float *additions; /* term_count x dimensions */
    float *table;     /* term_count x terms.stride */
    float *gathered;  /* scorer->width x dimensions */
} direct_count;

static void sum_additions(direct_count *count, size_t c, double *total, double *added) {
    const fewcast_truth_request *request = count->scorer->request;
    const uint32_t *support = request->episode->support + request->episode->support_start[c];
    size_t width = request->pool->dimensions;
    memset(total, 0, width * sizeof *total);
    for (size_t step = 0, shot = 0; step < request->steps; step++) {
        memset(added, 0, width * sizeof *added);
        for (; shot < shots_at(request, step)[c]; shot++) {
            const float *row = fewcast_pool_row(request->pool, support[shot]);
            count->scorer->kernels->add_widened(row, width, added);
        }
        float *addition = count->additions + (c * request->steps + step) * width;
        double squared_sum = 0;
#pragma omp simd reduction(+ : squared_sum)
        for (size_t j = 0; j < width; j++) {
            addition[j] = (float)added[j];
            total[j] += added[j];
            squared_sum += total[j] * total[j];
        }
        set_level(count->scorer, step, c, squared_sum);
    }
}

static bool prepare_direct(fewcast_scorer *scorer, direct_count *count) {
    fewcast_arena *arena = scorer->arena;
    size_t ways = scorer->request->episode->ways;
    size_t steps = scorer->request->steps;
    size_t width = scorer->request->pool->dimensions;
    size_t term_count = ways * steps;
    size_t stride = scorer->width + FEWCAST_LANES;
    uint32_t *index = fewcast_arena_take(arena, 2 * term_count + ways, sizeof *index);
    double *sums = fewcast_arena_take(arena, 2 * width, sizeof *sums);
    *count = (direct_count){
        .scorer = scorer,
        .terms = {.bases = fewcast_arena_take(arena, ways, sizeof(float *)), .stride = stride},
        .term_count = term_count,
        .additions = fewcast_arena_take(arena, term_count * width, sizeof(float)),
        .table = fewcast_arena_take(arena, term_count * stride, sizeof(float)),
        .gathered = fewcast_arena_take(arena, scorer->width * width, sizeof(float)),
    };
    if (!index || !sums || !count->terms.bases || !count->additions || !count->table ||
        !count->gathered)
        return false;
    uint32_t *counts = index + term_count;
    uint32_t *start = counts + term_count;
    for (uint32_t t = 0; t < term_count; t++) {
        index[t] = t;
        counts[t] = (uint32_t)(t / ways + 1);
    }
    for (size_t c = 0; c < ways; c++) {
        start[c] = (uint32_t)(c * steps);
        sum_additions(count, c, sums, sums + width);
    }
    count->terms.index = index;
    count->terms.counts = counts;
    count->terms.start = start;
    return true;
}

static fewcast_status multiply(direct_count *count, const float *queries, size_t columns,
                               fewcast_error *err) {
    size_t width = count->scorer->request->pool->dimensions;
    size_t stride = count->terms.stride;
    fewcast_sgemm(FEWCAST_A_BT, count->term_count, columns, width, count->additions, width, queries,
                  width, count->table, stride);
    for (size_t t = 0; t < count->term_count; t++)
        memset(count->table + t * stride + columns, 0, FEWCAST_LANES * sizeof(float));
    return keep_going(count->scorer->request, err);
}

static fewcast_status score_columns(direct_count *count, size_t first_column,
                                    const fewcast_tile *tile, fewcast_error *err) {
    for (size_t c = 0; c < count->scorer->request->episode->ways; c++)
        count->terms.bases[c] = count->table + first_column;
    return fewcast_score_tile(count->scorer, &count->terms, tile, err);
}

/* A large class that is mostly queries is multiplied where it lies. */
static bool counts_in_place(const fewcast_truth_request *request, size_t own) {
    enum { LARGE = 256 };
    const fewcast_episode *episode = request->episode;
    size_t queries = episode->query_start[own + 1] - episode->query_start[own];
    return queries >= LARGE &&
           8 * queries >= 7 * fewcast_pool_class_size(request->pool, episode->classes[own]);
}

static fewcast_status count_in_place(direct_count *count, size_t own, fewcast_error *err) {
    const fewcast_truth_request *request = count->scorer->request;
    const uint32_t *bounds = request->pool->class_start + request->episode->classes[own];
    size_t size = bounds[1] - bounds[0];
    size_t tiles = (size + count->scorer->width - 1) / count->scorer->width;
    size_t width = fewcast_round_up((size + tiles - 1) / tiles, FEWCAST_LANES);
    fewcast_status status = FEWCAST_OK;
    for (size_t row = bounds[0]; row < bounds[1] && status == FEWCAST_OK; row += width) {
        fewcast_tile tile = {own, fewcast_min(width, bounds[1] - row), NULL, (uint32_t)row};
        status = multiply(count, fewcast_pool_row(request->pool, row), tile.count, err);
        if (status == FEWCAST_OK) status = score_columns(count, 0, &tile, err);
    }
    return status;
}

/* The queries of a run of classes are copied together, so that small classes share a product. */
static fewcast_status count_gathered(direct_count *count, size_t own, size_t end_class,
                                     fewcast_error *err) {
    const fewcast_pool *pool = count->scorer->request->pool;
    const fewcast_episode *episode = count->scorer->request->episode;
    const uint32_t *start = episode->query_start;
    fewcast_status status = FEWCAST_OK;
    for (size_t next = start[own]; next < start[end_class] && status == FEWCAST_OK;) {
        size_t first = next;
        size_t end = fewcast_min(first + count->scorer->width, start[end_class]);
        for (size_t q = first; q < end; q++)
            memcpy(count->gathered + (q - first) * pool->dimensions,
                   fewcast_pool_row(pool, episode->queries[q]), pool->dimensions * sizeof(float));
        status = multiply(count, count->gathered, end - first, err);
        while (next < end && status == FEWCAST_OK) {
            while (start[own + 1] <= next)
                own++;
            fewcast_tile tile = {own, fewcast_min(end, start[own + 1]) - next,
                                 episode->queries + next, 0};
            status = score_columns(count, next - first, &tile, err);
            next += tile.count;
        }
    }
    return status;
}

static fewcast_status count_directly(fewcast_scorer *scorer, fewcast_error *err) {
    const fewcast_truth_request *request = scorer->request;
    direct_count count;
    if (!prepare_direct(scorer, &count)) return fewcast_out_of_memory(err);
    fewcast_status status = FEWCAST_OK;
    for (size_t own = request->first_class; own < request->end_class && status == FEWCAST_OK;) {
        size_t end = own;
        while (end < request->end_class && !counts_in_place(request, end))
            end++;
        status =
            end > own ? count_gathered(&count, own, end, err) : count_in_place(&count, own, err);
        own = fewcast_max(end, own + 1);
    }
    return status;
}

fewcast_status fewcast_count_right(const fewcast_truth_request *request, double *right,
                                   fewcast_arena *arena, fewcast_error *err) {
    fewcast_arena_mark mark = fewcast_arena_here(arena);
    fewcast_scorer scorer;
    fewcast_status status = FEWCAST_OK;
    if (!fewcast_scorer_init(&scorer, request, right, arena))
        status = fewcast_out_of_memory(err);
    else
        status = request->gram ? count_from_gram(&scorer, err) : count_directly(&scorer, err);
    if (status == FEWCAST_OK) status = fewcast_scorer_settle(&scorer, err);
    fewcast_arena_rewind(arena, mark);
    return status;
}
