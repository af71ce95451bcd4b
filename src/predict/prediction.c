#include "predict/prediction.h"

#include <math.h>

#include "classify/table.h"
#include "estimate/davies_bouldin.h"
#include "estimate/gaussian/gaussian.h"
#include "sweep/paths.h"

enum { WAYS_FOR_CONFUSION = 1000 };
/* A pair that loses less than this of a class is not worth a line. */
static const double LEAST_CONFUSION = 0.005;

static double pair_cost(const fewcast_confused_pair *pair, const double *priors) {
    if (!priors) return pair->share + pair->reverse_share;
    return priors[pair->from] * pair->share + priors[pair->to] * pair->reverse_share;
}

/* Keeps the pairs that cost the most accuracy, the worst first. */
static void rank_pairs(fewcast_detail *detail, size_t ways, const double *priors) {
    for (size_t a = 0; a < ways; a++)
        for (size_t b = 0; b < ways; b++) {
            fewcast_confused_pair pair = {a, b, detail->confusion[a * ways + b],
                                          detail->confusion[b * ways + a]};
            bool leads =
                pair.share > pair.reverse_share || (pair.share == pair.reverse_share && a < b);
            if (!leads || pair.share < LEAST_CONFUSION) continue;
            size_t place = detail->pair_count;
            if (place < FEWCAST_MOST_PAIRS) detail->pair_count++;
            for (; place > 0 &&
                   pair_cost(&detail->pairs[place - 1], priors) < pair_cost(&pair, priors);
                 place--)
                if (place < FEWCAST_MOST_PAIRS) detail->pairs[place] = detail->pairs[place - 1];
            if (place < FEWCAST_MOST_PAIRS) detail->pairs[place] = pair;
        }
}

static fewcast_status run_forecast(fewcast_prediction *prediction, size_t index, fewcast_task *task,
                                   fewcast_error *err) {
    fewcast_detail *detail = &prediction->details[prediction->detail_count++];
    detail->estimator = index;
    fewcast_status status = fewcast_forecast_task(
        task, prediction->priors, prediction->estimators.items[index].needs_calibration,
        &detail->forecast, err);
    if (status != FEWCAST_OK) return status;
    prediction->estimates[index] = detail->forecast.estimate;
    size_t ways = prediction->episode.ways;
    if (ways > WAYS_FOR_CONFUSION || isnan(detail->forecast.estimate.accuracy)) return FEWCAST_OK;

    detail->confusion = fewcast_arena_take(task->arena, ways * ways, sizeof(double));
    if (!detail->confusion) return fewcast_out_of_memory(err);
    status = fewcast_forecast_confusion(task, &detail->forecast, detail->confusion, err);
    if (status == FEWCAST_OK) rank_pairs(detail, ways, prediction->priors);
    return status;
}

static bool solves_jointly(const fewcast_prediction *prediction, const fewcast_config *config) {
    const fewcast_pool *pool = prediction->loaded.pool;
    fewcast_task_size size = {(double)pool->classes, (double)pool->rows, (double)pool->dimensions};
    return config->solve &&
           fewcast_solves_jointly(config->job.solver, &prediction->estimators, size, 1);
}

static fewcast_status check_stop(const fewcast_config *config, fewcast_error *err) {
    if (!config->stop || !config->stop(config->stop_context)) return FEWCAST_OK;
    return fewcast_fail(err, FEWCAST_STOPPED, "the prediction was stopped");
}

static fewcast_status run_estimators(fewcast_prediction *prediction, const fewcast_config *config,
                                     fewcast_task *task, fewcast_error *err) {
    const fewcast_estimators *list = &prediction->estimators;
    prediction->estimates = fewcast_arena_take(task->arena, list->count, sizeof(fewcast_estimate));
    if (!prediction->estimates) return fewcast_out_of_memory(err);
    fewcast_gaussians_want(list, task);
    fewcast_status status = FEWCAST_OK;
    if (solves_jointly(prediction, config))
        status = config->solve(config->solve_context, task, err);
    for (size_t i = 0; i < list->count && status == FEWCAST_OK; i++) {
        status = check_stop(config, err);
        if (status != FEWCAST_OK) break;
        fewcast_estimators alone = {&list->items[i], 1};
        status = list->items[i].has_forecast && prediction->detail_count < 2
                     ? run_forecast(prediction, i, task, err)
                     : fewcast_estimators_run(&alone, task, &prediction->estimates[i], err);
    }
    if (status == FEWCAST_OK)
        status = fewcast_davies_bouldin(task, &prediction->davies_bouldin, err);
    if (status == FEWCAST_OK && prediction->detail_count > 0)
        status =
            fewcast_find_suspects(task, &prediction->suspects, &prediction->suspect_count, err);
    return status;
}

static void warn_of_single_shots(fewcast_prediction *prediction) {
    const fewcast_pool *pool = prediction->loaded.pool;
    size_t singles = 0;
    size_t first = 0;
    for (size_t c = pool->classes; c-- > 0;)
        if (fewcast_pool_class_size(pool, c) == 1) {
            singles++;
            first = c;
        }
    if (singles == pool->classes && isnan(prediction->estimates[0].accuracy))
        fewcast_warn(&prediction->warnings,
                     "one shot a class shows nothing of how a class varies: label at least two "
                     "shots a class, or give --calibration FILE, which 'fewcast calibrate --shots "
                     "1:5' makes from other classes under the same encoder");
    else if (singles > 0 && singles < pool->classes)
        fewcast_warn(&prediction->warnings,
                     "%zu of %zu classes, such as '%s', %s one shot only and %s taken to vary as "
                     "the others do",
                     singles, pool->classes, pool->class_names[first], singles > 1 ? "have" : "has",
                     singles > 1 ? "are" : "is");
}

/* The forecast leans on how real encoders behave, so it flatters labels that mean nothing. */
static void warn_of_chance(fewcast_prediction *prediction) {
    const fewcast_detail *detail = fewcast_prediction_detail(prediction);
    size_t ways = prediction->episode.ways;
    double chance = 1 / (double)ways;
    if (!detail || !(detail->forecast.estimate.low > chance)) return;
    double scored = 0;
    double inverses = 0;
    for (size_t c = 0; c < ways; c++) {
        if (prediction->episode.shots[c] == 1) continue;
        scored++;
        inverses += 1.0 / prediction->episode.shots[c];
    }
    double held_out = NAN;
    for (size_t e = prediction->estimators.count; e-- > 0;) {
        const fewcast_estimator *estimator = &prediction->estimators.items[e];
        if (estimator->needs_balanced_folds && !estimator->less_bias)
            held_out = prediction->estimates[e].accuracy;
    }
    if (scored > 0 && held_out <= chance + sqrt(chance * (1 - chance) * inverses) / scored)
        fewcast_warn(&prediction->warnings,
                     "leave-one-out gets %.1f %% where guessing gets %.1f %%: these shots do not "
                     "show that the features tell the classes apart, and if they do not, the "
                     "estimate and its interval are too high",
                     100 * held_out, 100 * chance);
}

static void add_warnings(fewcast_prediction *prediction, fewcast_mds mds) {
    warn_of_single_shots(prediction);
    warn_of_chance(prediction);
    if ((prediction->priors || prediction->target > 0) && prediction->detail_count == 0)
        fewcast_warn(&prediction->warnings,
                     "priors and a target need the estimator fewcast, which was not asked for");
    else if (prediction->priors && !prediction->estimators.items[0].has_forecast)
        fewcast_warn(&prediction->warnings,
                     "%s weighs the classes equally: only fewcast uses priors",
                     prediction->estimators.items[0].name);
    if (!prediction->loaded.calibration) return;
    double shots = fewcast_harmonic_shots(prediction->episode.shots, prediction->episode.ways);
    fewcast_calibration_warn_outside(prediction->loaded.calibration, prediction->episode.ways,
                                     shots, shots, &prediction->warnings);
    fewcast_calibration_warn_mds(prediction->loaded.calibration, &prediction->estimators, mds,
                                 &prediction->warnings);
}

static fewcast_status read_priors(fewcast_prediction *prediction, const char *text,
                                  fewcast_error *err) {
    const fewcast_pool *pool = prediction->loaded.pool;
    prediction->priors = fewcast_arena_take(&prediction->arena, pool->classes, sizeof(double));
    if (!prediction->priors) return fewcast_out_of_memory(err);
    return fewcast_parse_priors(text, pool, prediction->priors, err);
}

fewcast_status fewcast_prediction_compute(fewcast_prediction *prediction,
                                          const fewcast_config *config, fewcast_error *err) {
    const fewcast_pool *pool = prediction->loaded.pool;
    if (pool->classes < 2)
        return fewcast_fail(err, FEWCAST_BAD_INPUT,
                            "a classifier needs at least 2 classes, but every row has the label "
                            "'%s'",
                            pool->class_names[0]);
    prediction->target = config->target;
    prediction->chose_classes = config->bank.classes != NULL;
    prediction->drops_duplicates = config->bank.drop_duplicates;
    fewcast_status status = fewcast_choose_estimators(prediction, config, err);
    if (status == FEWCAST_OK && config->priors)
        status = read_priors(prediction, config->priors, err);
    if (status == FEWCAST_OK)
        status = fewcast_episode_of_pool(pool, config->job.seed, &prediction->arena,
                                         &prediction->episode, err);
    if (status != FEWCAST_OK) return status;

    fewcast_integrator integrator = {0};
    fewcast_integrator_begin(&integrator, &prediction->episode.stream, pool->classes,
                             config->job.draws);
    prediction->set = fewcast_support_set_of(pool, &prediction->episode);
    fewcast_task task = {.set = &prediction->set,
                         .classifier = fewcast_default_classifier(),
                         .calibration = prediction->loaded.calibration,
                         .mds = config->job.mds,
                         .integrator = &integrator,
                         .arena = &prediction->arena};
    status = run_estimators(prediction, config, &task, err);
    fewcast_integrator_free(&integrator);
    if (status == FEWCAST_OK) add_warnings(prediction, config->job.mds);
    return status;
}

const fewcast_detail *fewcast_prediction_detail(const fewcast_prediction *prediction) {
    const fewcast_detail *detail = &prediction->details[0];
    return prediction->detail_count && !isnan(detail->forecast.estimate.accuracy) ? detail : NULL;
}

size_t fewcast_curve_points(const fewcast_curve *curve, double shots[FEWCAST_MOST_CURVE_POINTS]) {
    static const double steps[] = {1, 1.5, 2, 2.5, 3, 4, 5, 6, 7, 8, 9};
    if (isnan(curve->ceiling)) return 0;
    shots[0] = INFINITY;
    for (size_t c = 0; c < curve->ways; c++)
        shots[0] = fmin(shots[0], curve->shots[c]);
    double last = fmax(100, 10 * shots[0]);
    size_t count = 1;
    for (uint64_t decade = 1; (double)decade <= last; decade *= 10)
        for (size_t i = 0; i < sizeof steps / sizeof *steps; i++) {
            double next = floor((double)decade * steps[i]);
            if (next > shots[count - 1] && next <= last) shots[count++] = next;
        }
    return count;
}

double fewcast_labels_needed(const fewcast_prediction *prediction, double shots) {
    double needed = 0;
    for (size_t c = 0; c < prediction->episode.ways; c++)
        needed += fmax(0, shots - prediction->episode.shots[c]);
    return needed;
}
