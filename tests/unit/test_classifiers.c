/* Each classifier against its definition, on the features as the user gave them, and the shortcuts
 * against plain fits. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "classify/evaluate.h"
#include "classify/names.h"
#include "helpers/check.h"
#include "helpers/pools.h"

enum { MOST_WAYS = 7, MOST_DIMENSIONS = 70, RESERVE = 8, CLASS_SIZE = 50, STEPS = 3 };
enum { MOST_ROWS = MOST_WAYS * CLASS_SIZE };

static const char EVERY[] = "all,logistic:C=0.03,ridge:alpha=7,knn:k=4";

typedef struct {
    size_t ways, dimensions;
    uint32_t shots[MOST_WAYS]; /* at the last step */
    double size, offset;       /* of the features */
    bool degenerate;           /* with a duplicate shot, a zero shot and a zero query */
} shape;

/* They reach all three kinds of coordinates. */
static const shape SHAPES[] = {
    {5, 67, {5, 5, 5, 5, 5}, 0.1, 0.25, false},
    {2, 40, {3, 8}, 1, 0, false},
    {7, 70, {1, 8, 2, 5, 3, 1, 4}, 300, 500, false},
    {4, 50, {4, 2, 1, 6}, 1, 2, true},
    {3, 5, {8, 7, 8}, 20, -50, true},
    {3, 20, {1, 1, 1}, 1, 1, false},
    {2, 30, {2, 1}, 1e-3, 0, false},
    {3, 30, {3, 4, 3}, 1e-3, 1, false},
};
enum { SHAPE_COUNT = sizeof SHAPES / sizeof *SHAPES };

/* An episode of the whole pool, whose row r is of class r / CLASS_SIZE. */
typedef struct {
    size_t ways, width, count; /* `count` shots at the last step */
    double x[MOST_ROWS][MOST_DIMENSIONS];
    uint32_t classes[MOST_WAYS], shots[STEPS * MOST_WAYS], start[MOST_WAYS + 1];
    uint32_t query_start[MOST_WAYS + 1], support[MOST_ROWS], queries[MOST_ROWS], every[MOST_ROWS];
    fewcast_pool *pool;
    fewcast_episode episode;
    fewcast_support_set set;
    fewcast_fit_request request;
    fewcast_arena arena;
    double scores[MOST_ROWS * MOST_WAYS];
    uint32_t labels[MOST_ROWS];
} task;

static void fill_pool(task *t, const shape *s) {
    fewcast_bank *bank = gaussian_test_bank(s->ways, CLASS_SIZE, s->dimensions, 0.3, 7);
    for (uint32_t row = 0; row < bank->rows; row++) {
        t->every[row] = row;
        for (size_t j = 0; j < t->width; j++) {
            /* Few digits, so that taking off the centre rounds nothing. */
            double grid = ldexp(1, ilogb(s->size) - 10);
            float *value = &bank->values[row * t->width + j];
            *value = (float)(grid * round((*value * s->size + s->offset) / grid));
            if (s->degenerate && row == 1) *value = bank->values[j];
            if (s->degenerate && (row == 2 || row == CLASS_SIZE - 1)) *value = 0;
            t->x[row][j] = *value;
        }
    }
    t->pool = test_pool(bank);
}

static task *make_task(const shape *s) {
    task *t = fewcast_alloc(1, sizeof *t);
    size_t ways = t->ways = s->ways;
    t->width = s->dimensions;
    fill_pool(t, s);
    for (uint32_t c = 0; c < ways; c++) {
        t->classes[c] = c;
        for (uint32_t step = 0; step < STEPS; step++)
            t->shots[step * ways + c] = (s->shots[c] * (step + 1) + STEPS - 1) / STEPS;
        t->start[c + 1] = t->start[c] + s->shots[c];
        t->query_start[c + 1] = t->query_start[c] + CLASS_SIZE - RESERVE;
        for (uint32_t i = 0; i < s->shots[c]; i++)
            t->support[t->start[c] + i] = c * CLASS_SIZE + i;
        for (uint32_t i = RESERVE; i < CLASS_SIZE; i++)
            t->queries[t->query_start[c] + i - RESERVE] = c * CLASS_SIZE + i;
    }
    t->count = t->start[ways];
    t->episode = (fewcast_episode){.ways = ways,
                                   .steps = STEPS,
                                   .classes = t->classes,
                                   .shots = t->shots,
                                   .support = t->support,
                                   .support_start = t->start,
                                   .queries = t->queries,
                                   .query_start = t->query_start};
    t->set = fewcast_support_set_of(t->pool, &t->episode);
    t->request = (fewcast_fit_request){.set = &t->set, .step = STEPS - 1};
    return t;
}

static void free_task(task *t) {
    fewcast_pool_free(t->pool);
    fewcast_arena_free(&t->arena);
    free(t);
}

static fewcast_classifier named(const char *name) {
    fewcast_error err;
    fewcast_classifier classifier;
    assert_ok(fewcast_classifier_parse(name, &classifier, &err), err);
    return classifier;
}

/* Returns how many fits did not converge. */
static uint32_t classify(task *t, const fewcast_classifier *classifier,
                         const fewcast_fit_request *request, const uint32_t *rows, size_t count) {
    fewcast_error err;
    const fewcast_row_list queries = {t->set.vectors, rows, count};
    fewcast_labelling out = {t->labels, t->scores, 0};
    assert_ok(fewcast_classify(classifier, request, &queries, &out, &t->arena, &err), err);
    return out.unconverged;
}

static void score_every_row(task *t, const char *name) {
    const fewcast_classifier classifier = named(name);
    assert_int_equal(classify(t, &classifier, &t->request, t->every, t->pool->rows), 0);
}

static double dot(const task *t, const double *a, const double *b) {
    double sum = 0;
    for (size_t j = 0; j < t->width; j++)
        sum += a[j] * b[j];
    return sum;
}

static double distance(const task *t, const double *a, const double *b) {
    double sum = 0;
    for (size_t j = 0; j < t->width; j++)
        sum += (a[j] - b[j]) * (a[j] - b[j]);
    return sum;
}

static double size_of(const task *t, size_t c) {
    return t->start[c + 1] - t->start[c];
}

static void find_means(const task *t, double means[MOST_WAYS][MOST_DIMENSIONS]) {
    memset(means, 0, MOST_WAYS * sizeof *means);
    for (size_t i = 0; i < t->count; i++) {
        size_t c = t->support[i] / CLASS_SIZE;
        for (size_t j = 0; j < t->width; j++)
            means[c][j] += t->x[t->support[i]][j] / size_of(t, c);
    }
}

/* Within a share of the most that a row's scores differ by. */
static void assert_scores(const task *t, const double *found, const double *expected, size_t rows,
                          double share) {
    double spread = 0;
    for (size_t i = 0; i < rows * t->ways; i++)
        spread = fmax(spread, fabs(expected[i] - expected[i / t->ways * t->ways]));
    for (size_t i = 0; i < rows * t->ways; i++)
        assert_near(found[i], expected[i], share * spread + 1e-13 * fabs(expected[i]));
}

typedef double score_fn(const task *t, const double *row, const double *mean, size_t c);

static double minus_half_distance(const task *t, const double *row, const double *mean, size_t c) {
    (void)c;
    return -distance(t, row, mean) / 2;
}

static double cosine(const task *t, const double *row, const double *mean, size_t c) {
    (void)c;
    double lengths = sqrt(dot(t, row, row) * dot(t, mean, mean));
    return lengths > 0 ? dot(t, row, mean) / lengths : 0;
}

static double nearest_shot(const task *t, const double *row, const double *mean, size_t c) {
    (void)mean;
    double least = INFINITY;
    for (size_t i = t->start[c]; i < t->start[c + 1]; i++)
        least = fmin(least, distance(t, row, t->x[t->support[i]]));
    return -least / 2;
}

static double votes_of_four(const task *t, const double *row, const double *mean, size_t c) {
    (void)mean;
    double votes = 0;
    for (size_t i = t->start[c]; i < t->start[c + 1]; i++) {
        double own = distance(t, row, t->x[t->support[i]]);
        size_t nearer = 0;
        for (size_t other = 0; other < t->count; other++) {
            double theirs = distance(t, row, t->x[t->support[other]]);
            nearer += theirs < own || (theirs == own && other < i);
        }
        votes += nearer < 4;
    }
    return votes;
}

static void check_formula(task *t, const char *name, score_fn *score,
                          double points[MOST_WAYS][MOST_DIMENSIONS]) {
    static double expected[MOST_ROWS * MOST_WAYS];
    score_every_row(t, name);
    for (size_t i = 0; i < t->pool->rows * t->ways; i++)
        expected[i] = score(t, t->x[i / t->ways], points[i % t->ways], i % t->ways);
    assert_scores(t, t->scores, expected, t->pool->rows, 1e-5);
}

static void means_and_neighbours_match_their_formulas(void **state) {
    (void)state;
    for (size_t s = 0; s < SHAPE_COUNT; s++) {
        task *t = make_task(&SHAPES[s]);
        double means[MOST_WAYS][MOST_DIMENSIONS];
        find_means(t, means);
        check_formula(t, "ncm", minus_half_distance, means);
        check_formula(t, "cosine", cosine, means);
        check_formula(t, "knn", nearest_shot, means);
        check_formula(t, "knn:k=4", votes_of_four, means);
        free_task(t);
    }
}

static void refine_plainly(const task *t, size_t rows, double points[MOST_WAYS][MOST_DIMENSIONS]) {
    static double excess[MOST_ROWS][MOST_WAYS];
    double mean = 0;
    for (size_t i = 0; i < rows; i++) {
        double least = INFINITY;
        for (size_t c = 0; c < t->ways; c++)
            least = fmin(least, excess[i][c] = distance(t, t->x[i], points[c]));
        for (size_t c = 0; c < t->ways; c++)
            mean += (excess[i][c] -= least) / (double)(rows * t->ways);
    }
    find_means(t, points);
    for (size_t c = 0; c < t->ways; c++) {
        double weight = size_of(t, c);
        for (size_t i = 0; i < rows; i++) {
            double total = 0;
            for (size_t other = 0; other < t->ways; other++)
                total += exp(-excess[i][other] / (0.5 * mean));
            double share = exp(-excess[i][c] / (0.5 * mean)) / total;
            weight += share;
            for (size_t j = 0; j < t->width; j++)
                points[c][j] += share / weight * (t->x[i][j] - points[c][j]);
        }
    }
}

static void soft_kmeans_learns_from_the_unlabelled_rows_or_else_the_queries(void **state) {
    (void)state;
    for (size_t s = 0; s < SHAPE_COUNT; s++) {
        task *t = make_task(&SHAPES[s]);
        for (size_t unlabelled = 0; unlabelled <= 70; unlabelled += 70) {
            double points[MOST_WAYS][MOST_DIMENSIONS];
            find_means(t, points);
            for (size_t iteration = 0; iteration < 2; iteration++)
                refine_plainly(t, unlabelled ? unlabelled : t->pool->rows, points);
            t->request.unlabelled = (fewcast_row_list){t->set.vectors, t->every, unlabelled};
            check_formula(t, "soft-kmeans:iterations=2:temperature=0.5", minus_half_distance,
                          points);
        }
        free_task(t);
    }
}

/* Solves in place by Gauss-Jordan elimination, for the right-hand sides in the later columns. */
static void eliminate(size_t order, size_t columns, double a[][MOST_DIMENSIONS + MOST_WAYS]) {
    for (size_t pivot = 0; pivot < order; pivot++) {
        for (size_t j = columns; j-- > pivot;)
            a[pivot][j] /= a[pivot][pivot];
        for (size_t i = 0; i < order; i++)
            for (size_t j = columns; j-- > pivot && i != pivot;)
                a[i][j] -= a[i][pivot] * a[pivot][j];
    }
}

static void lda_matches_its_formula(void **state) {
    (void)state;
    static double a[MOST_DIMENSIONS][MOST_DIMENSIONS + MOST_WAYS];
    static double expected[MOST_ROWS * MOST_WAYS];
    for (size_t s = 0; s < SHAPE_COUNT; s++) {
        task *t = make_task(&SHAPES[s]);
        size_t d = t->width;
        double means[MOST_WAYS][MOST_DIMENSIONS];
        find_means(t, means);
        memset(a, 0, sizeof a);
        double trace = 0;
        for (size_t i = 0; i < t->count; i++) {
            const double *x = t->x[t->support[i]];
            const double *mean = means[t->support[i] / CLASS_SIZE];
            trace += distance(t, x, mean) / (double)(t->count - 1);
            for (size_t j = 0; j < d * d; j++)
                a[j / d][j % d] += (x[j / d] - mean[j / d]) * (x[j % d] - mean[j % d]) / (double)d;
        }
        for (size_t j = 0; j < d; j++) {
            a[j][j] += trace > 0 ? trace / (double)d : 1;
            for (size_t c = 0; c < t->ways; c++)
                a[j][d + c] = means[c][j];
        }
        eliminate(d, d + t->ways, a);
        memset(expected, 0, sizeof expected);
        for (size_t i = 0; i < t->pool->rows; i++)
            for (size_t c = 0; c < t->ways; c++) {
                double score = 0;
                for (size_t j = 0; j < d; j++)
                    score += a[j][d + c] * (t->x[i][j] - means[c][j] / 2);
                for (size_t other = 0; other < t->ways; other++)
                    expected[i * t->ways + other] += score * ((other == c) - 1 / (double)t->ways);
            }
        score_every_row(t, "lda");
        assert_scores(t, t->scores, expected, t->pool->rows, 1e-5);
        free_task(t);
    }
}

/* At the optimum of |W|^2 / 2 + loss, with r the loss's derivatives by the shots' scores, the r of
 * each class add up to zero, and W = -sum r x. That gives every row's score from any other's. */
static void check_optimality(const task *t, const double *derivatives, double share) {
    static double found[MOST_ROWS * MOST_WAYS];
    static double expected[MOST_ROWS * MOST_WAYS];
    double size = 0;
    for (size_t i = 0; i < t->count * t->ways; i++)
        size += fabs(derivatives[i]);
    for (size_t c = 0; c < t->ways; c++) {
        double weights[MOST_DIMENSIONS] = {0};
        double sum = 0;
        for (size_t i = 0; i < t->count; i++) {
            sum += derivatives[i * t->ways + c];
            for (size_t j = 0; j < t->width; j++)
                weights[j] -= derivatives[i * t->ways + c] * (t->x[t->support[i]][j] - t->x[0][j]);
        }
        assert_near(sum, 0, share * size);
        for (size_t i = 0; i < t->pool->rows; i++) {
            found[i * t->ways + c] = t->scores[i * t->ways + c] - t->scores[c];
            expected[i * t->ways + c] = dot(t, weights, t->x[i]) - dot(t, weights, t->x[0]);
        }
    }
    assert_scores(t, found, expected, t->pool->rows, share);
}

static void check_logistic(task *t, const char *name, double cost, bool balanced) {
    double derivatives[MOST_WAYS * RESERVE * MOST_WAYS] = {0};
    score_every_row(t, name);
    /* With two classes the penalty is on the difference of the two weight vectors. */
    if (t->ways == 2) cost /= 2;
    for (size_t i = 0; i < t->count; i++) {
        size_t own = t->support[i] / CLASS_SIZE;
        const double *logits = t->scores + t->support[i] * t->ways;
        double weight = balanced ? (double)t->count / (double)t->ways / size_of(t, own) : 1;
        double total = 0;
        for (size_t c = 0; c < t->ways; c++)
            total += exp(logits[c]);
        for (size_t c = 0; c < t->ways; c++)
            derivatives[i * t->ways + c] = cost * weight * (exp(logits[c]) / total - (c == own));
    }
    check_optimality(t, derivatives, 3e-3);
}

static void logistic_and_ridge_are_at_their_optima(void **state) {
    (void)state;
    for (size_t s = 0; s < SHAPE_COUNT; s++) {
        /* The check multiplies a score's error by the squared size of the features. */
        shape small = SHAPES[s];
        if (small.size > 1) small.size = 0.5, small.offset = 1;
        task *t = make_task(&small);
        check_logistic(t, "logistic", 1, false);
        check_logistic(t, "logistic-balanced:C=0.316", 0.316, true);
        double derivatives[MOST_WAYS * RESERVE * MOST_WAYS] = {0};
        score_every_row(t, "ridge:alpha=3");
        for (size_t i = 0; i < t->count * t->ways; i++) {
            size_t row = t->support[i / t->ways];
            size_t c = i % t->ways;
            derivatives[i] = (t->scores[row * t->ways + c] - (row / CLASS_SIZE == c ? 1 : -1)) / 3;
        }
        check_optimality(t, derivatives, 1e-4);
        free_task(t);
    }
}

static void large_features_are_the_same_as_a_weak_penalty(void **state) {
    (void)state;
    static const char *const names[][2] = {{"logistic:C=1048576", "logistic"},
                                           {"ridge", "ridge:alpha=1048576"}};
    task *small = make_task(&(shape){4, 40, {5, 3, 6, 4}, 1, 0, false});
    task *large = make_task(&(shape){4, 40, {5, 3, 6, 4}, 1024, 4096, false});
    for (size_t i = 0; i < 2; i++) {
        score_every_row(small, names[i][0]);
        score_every_row(large, names[i][1]);
        assert_scores(small, large->scores, small->scores, small->pool->rows, 1e-3);
    }
    free_task(small);
    free_task(large);
}

static bool is_held(const task *t, fewcast_folds kind, size_t folds, size_t fold, size_t shot) {
    size_t c = t->support[shot] / CLASS_SIZE;
    size_t size = (size_t)size_of(t, c);
    if (size == 1) return false;
    if (kind == FEWCAST_FOLDS_BALANCED) return (shot - t->start[c]) % folds == fold % size;
    size_t before = 0;
    for (size_t i = 0; i < shot; i++)
        before += size_of(t, t->support[i] / CLASS_SIZE) > 1;
    return before % folds == fold;
}

/* Whether an iterative fit's stopping error could decide between the class and its best rival. */
static bool is_near_tie(const task *t, const double *logits, size_t own) {
    double rival = -INFINITY;
    for (size_t c = 0; c < t->ways; c++)
        if (c != own) rival = fmax(rival, logits[c]);
    return fabs(logits[own] - rival) < 2e-4 * fabs(rival);
}

static void check_folds(task *t, const fewcast_classifier *classifier, fewcast_folds kind,
                        const fewcast_held_out *found) {
    static double expected[MOST_ROWS * MOST_WAYS];
    static double scores[MOST_ROWS * MOST_WAYS];
    bool seen[MOST_ROWS] = {false};
    double right[MOST_WAYS] = {0};
    double all[MOST_WAYS] = {0};
    double ties[MOST_WAYS] = {0};
    size_t scored = 0;
    size_t bytes = t->ways * sizeof(double);
    for (size_t fold = 0; fold < found->folds; fold++) {
        uint32_t kept[MOST_ROWS];
        uint32_t held[MOST_ROWS];
        uint32_t sizes[MOST_WAYS] = {0};
        size_t count = 0;
        for (size_t i = 0; i < t->count; i++) {
            size_t c = t->support[i] / CLASS_SIZE;
            *(is_held(t, kind, found->folds, fold, i) ? &held[count++]
                                                      : &kept[t->start[c] + sizes[c]++]) =
                t->support[i];
        }
        const fewcast_support_set rest = {t->set.vectors, t->ways, 1, sizes, kept, t->start};
        const fewcast_fit_request request = {.set = &rest, .unlabelled = t->request.unlabelled};
        classify(t, classifier, &request, held, count);
        for (size_t i = 0; i < count; i++) {
            size_t c = held[i] / CLASS_SIZE;
            right[c] += t->labels[i] == c;
            all[c]++;
            ties[c] += classifier->scores_are_logits && is_near_tie(t, t->scores + i * t->ways, c);
            if (seen[held[i]]) continue;
            seen[held[i]] = true;
            size_t shot = t->start[c] + held[i] % CLASS_SIZE;
            memcpy(expected + scored * t->ways, t->scores + i * t->ways, bytes);
            memcpy(scores + scored++ * t->ways, found->scores + shot * t->ways, bytes);
        }
    }
    assert_scores(t, scores, expected, scored, classifier->scores_are_logits ? 2e-3 : 1e-4);
    for (size_t c = 0; c < t->ways; c++)
        if (size_of(t, c) == 1)
            assert_true(isnan(found->shares[c]) && isnan(found->scores[t->start[c] * t->ways]));
        else
            assert_near(found->shares[c], right[c] / all[c], 1.001 * ties[c] / all[c]);
    for (size_t i = 0; i < t->count; i++)
        assert_true(seen[t->support[i]] == !isnan(found->right[i]));
}

static void check_held_out(task *t, const fewcast_classifier *classifier, fewcast_folds kind) {
    fewcast_error err;
    fewcast_held_out found;
    assert_ok(fewcast_hold_out_scores(classifier, &t->request, kind, &t->arena, &found, &err), err);
    assert_int_equal(found.unconverged, 0);
    assert_true(!found.merged || found.folds == t->request.most_folds);
    check_folds(t, classifier, kind, &found);

    static float gram[MOST_WAYS * RESERVE * MOST_WAYS * RESERVE];
    fewcast_multiply_shots(&t->set, gram);
    fewcast_fit_request request = t->request;
    request.gram = gram;
    fewcast_held_out again;
    assert_ok(fewcast_hold_out_scores(classifier, &request, kind, &t->arena, &again, &err), err);
    assert_memory_equal(again.scores, found.scores, t->count * t->ways * sizeof(double));
    if (request.most_folds > 0 || !classifier->hold_out) return;
    fewcast_support support;
    double shares[MOST_WAYS];
    assert_ok(fewcast_support_from_rows(&t->set, STEPS - 1, &t->arena, &support, &err), err);
    assert_ok(fewcast_hold_out(classifier, &support, kind, shares, &t->arena, &err), err);
    assert_memory_equal(shares, found.shares, t->ways * sizeof(double));
}

static void held_out_scores_are_those_of_refits(void **state) {
    (void)state;
    fewcast_error err;
    fewcast_classifiers list = {0};
    assert_ok(fewcast_classifiers_parse(EVERY, &list, &err), err);
    for (size_t s = 0; s < SHAPE_COUNT; s++) {
        task *t = make_task(&SHAPES[s]);
        for (size_t most = 0; most <= 3; most += 3) {
            t->request.most_folds = most;
            t->request.unlabelled = (fewcast_row_list){t->set.vectors, t->queries, 20 * most};
            for (size_t k = 0; k < list.count; k++) {
                check_held_out(t, &list.items[k], FEWCAST_FOLDS_BALANCED);
                check_held_out(t, &list.items[k], FEWCAST_FOLDS_SINGLE);
            }
        }
        free_task(t);
    }
    free(list.items);
}

static void check_counts(task *t, const fewcast_classifier *classifiers, size_t count,
                         const fewcast_count_request *request) {
    fewcast_error err;
    double correct[16 * STEPS * MOST_WAYS] = {0};
    uint32_t unconverged[16 * STEPS] = {0};
    assert_ok(fewcast_count_correct_each(classifiers, count, request, correct, unconverged,
                                         &t->arena, &err),
              err);
    for (size_t at = 0; at < count * request->steps; at++) {
        const fewcast_fit_request fit = {.set = &t->set,
                                         .step = request->first_step + at % request->steps};
        size_t queries = t->query_start[t->ways];
        assert_int_equal(unconverged[at],
                         classify(t, &classifiers[at / request->steps], &fit, t->queries, queries));
        for (size_t c = 0; c < t->ways; c++) {
            double right = 0;
            for (size_t q = t->query_start[c]; q < t->query_start[c + 1]; q++)
                right += c >= request->first_class && t->labels[q] == c;
            assert_near(correct[at * t->ways + c], right, 0);
        }
    }
}

static void counts_are_those_of_single_fits_on_every_path(void **state) {
    (void)state;
    static float expected[MOST_WAYS * RESERVE * MOST_WAYS * RESERVE];
    static float shots[MOST_WAYS * RESERVE * MOST_WAYS * RESERVE];
    fewcast_error err;
    fewcast_classifiers list = {0};
    assert_ok(fewcast_classifiers_parse("all,knn:k=4,logistic:iterations=1", &list, &err), err);
    for (size_t s = 0; s < SHAPE_COUNT; s++) {
        task *t = make_task(&SHAPES[s]);
        float lengths[MOST_ROWS];
        fewcast_gram gram;
        void *memory = fewcast_alloc_aligned(fewcast_gram_bytes(t->pool), 1);
        fewcast_gram_memory_init(t->pool, memory);
        assert_true(fewcast_gram_open(&gram, t->pool, memory));
        fewcast_gram_fill(&gram, &t->episode);
        fewcast_row_lengths(t->pool, lengths);
        fewcast_multiply_shots(&t->set, expected);
        for (size_t path = 0; path < 4; path++) {
            fewcast_count_request request = {.pool = t->pool,
                                             .episode = &t->episode,
                                             .steps = STEPS,
                                             .end_class = t->ways,
                                             .gram = path % 2 ? &gram : NULL,
                                             .support_gram = shots,
                                             .lengths = lengths};
            memset(shots, 0, sizeof shots);
            check_counts(t, list.items + path / 2, list.count - path / 2, &request);
            assert_memory_equal(shots, expected, t->count * t->count * sizeof(float));
            request.support_gram = NULL;
            request.first_step = 1;
            request.steps = 1 + path / 2;
            request.first_class = t->ways - 1;
            for (size_t k = 0; k < list.count; k++)
                check_counts(t, list.items + k, 1, &request);
        }
        fewcast_gram_close(&gram);
        free(memory);
        free_task(t);
    }
    free(list.items);
}

static void equal_rows_go_to_the_first_class(void **state) {
    (void)state;
    fewcast_error err;
    fewcast_classifiers list = {0};
    assert_ok(fewcast_classifiers_parse(EVERY, &list, &err), err);
    for (size_t width = 2; width <= 32; width *= 16) {
        task *t = make_task(&(shape){3, width, {3, 3, 3}, 1, 1, false});
        memset(t->support, 0, sizeof t->support);
        for (size_t k = 0; k < list.count; k++) {
            assert_int_equal(classify(t, &list.items[k], &t->request, t->queries, 20), 0);
            for (size_t i = 0; i < 20; i++)
                assert_true(t->labels[i] == 0 && isfinite(t->scores[3 * i + 2]));
        }
        free_task(t);
    }
    free(list.items);
}

static void fits_that_stop_short_are_counted(void **state) {
    (void)state;
    fewcast_error err;
    task *t = make_task(&SHAPES[2]);
    const fewcast_classifier hasty = named("logistic:iterations=2");
    assert_int_equal(classify(t, &hasty, &t->request, t->queries, 1), 1);
    fewcast_held_out held;
    assert_ok(fewcast_hold_out_scores(&hasty, &t->request, FEWCAST_FOLDS_BALANCED, &t->arena, &held,
                                      &err),
              err);
    assert_int_equal(held.unconverged, 8);
    free_task(t);
}

static double hundredth_an_iteration(const fewcast_fit_size *size, double held) {
    (void)held;
    return 0.01 * size->iterations;
}

static void folds_are_merged_where_the_fit_takes_many_iterations(void **state) {
    (void)state;
    static const char *const names[][2] = {{"logistic:C=0.01", "logistic:C=1000"},
                                           {"soft-kmeans", "soft-kmeans:iterations=50"}};
    fewcast_error err;
    task *t = make_task(&(shape){7, 10, {8, 8, 8, 8, 8, 8, 8}, 1, 0, false});
    for (size_t i = 0; i < 4; i++) {
        fewcast_classifier classifier = named(names[i / 2][i % 2]);
        classifier.fold_seconds = hundredth_an_iteration;
        fewcast_held_out held;
        assert_ok(fewcast_hold_out_scores(&classifier, &t->request, FEWCAST_FOLDS_SINGLE, &t->arena,
                                          &held, &err),
                  err);
        assert_int_equal(held.merged, i % 2);
        assert_int_equal(held.folds < t->count, i % 2);
    }
    free_task(t);
}

static void long_features_are_expected_to_slow_logistic_fits(void **state) {
    (void)state;
    const fewcast_classifier logistic = named("logistic");
    double seconds[2];
    for (size_t i = 0; i < 2; i++) {
        double size = i ? 4 : 0.125;
        task *t = make_task(&(shape){3, 64, {1, 1, 1}, size, 100, false});
        const fewcast_shape episode = {10, 64, 1, 50, 50, 50, 0, fewcast_typical_spread(t->pool)};
        assert_near(episode.spread / size, 8, 1);
        seconds[i] = logistic.seconds(&episode, false);
        free_task(t);
    }
    assert_true(seconds[1] > 3 * seconds[0]);
}

static bool stop_at_second_call(void *calls) {
    return ++*(int *)calls >= 2;
}

static void a_stop_request_ends_the_work(void **state) {
    (void)state;
    fewcast_error err;
    fewcast_classifiers list = {0};
    assert_ok(fewcast_classifiers_parse("all", &list, &err), err);
    task *t = make_task(&SHAPES[0]);
    for (size_t k = 0; k < list.count; k++) {
        int calls = 0;
        t->request.poll = stop_at_second_call;
        t->request.poll_context = &calls;
        fewcast_held_out held;
        assert_int_equal(fewcast_hold_out_scores(&list.items[k], &t->request, FEWCAST_FOLDS_SINGLE,
                                                 &t->arena, &held, &err),
                         FEWCAST_STOPPED);
        calls = 0;
        const fewcast_row_list rows = {t->set.vectors, t->every, t->pool->rows};
        fewcast_labelling out = {.labels = t->labels};
        assert_int_equal(
            fewcast_classify(&list.items[k], &t->request, &rows, &out, &t->arena, &err),
            FEWCAST_STOPPED);
    }
    free_task(t);
    free(list.items);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(means_and_neighbours_match_their_formulas),
        cmocka_unit_test(soft_kmeans_learns_from_the_unlabelled_rows_or_else_the_queries),
        cmocka_unit_test(lda_matches_its_formula),
        cmocka_unit_test(logistic_and_ridge_are_at_their_optima),
        cmocka_unit_test(large_features_are_the_same_as_a_weak_penalty),
        cmocka_unit_test(held_out_scores_are_those_of_refits),
        cmocka_unit_test(counts_are_those_of_single_fits_on_every_path),
        cmocka_unit_test(equal_rows_go_to_the_first_class),
        cmocka_unit_test(fits_that_stop_short_are_counted),
        cmocka_unit_test(folds_are_merged_where_the_fit_takes_many_iterations),
        cmocka_unit_test(long_features_are_expected_to_slow_logistic_fits),
        cmocka_unit_test(a_stop_request_ends_the_work),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
