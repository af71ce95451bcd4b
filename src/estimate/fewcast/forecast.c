#include "estimate/fewcast/forecast.h"

#include "estimate/fewcast/regression.h"
#include "estimate/gaussian/gaussian.h"

/* What the support set alone says. At one shot a class it says nothing, and all is NaN. */
typedef struct {
    const fewcast_support *support;
    bool has_evidence;
    fewcast_evidence evidence;
    double *per_class;
    double accuracy;
    fewcast_task_outputs task;
} network_outputs;

static fewcast_status run_networks(fewcast_task *task, network_outputs *out, fewcast_error *err) {
    size_t ways = task->set->ways;
    *out = (network_outputs){.per_class = fewcast_arena_take(task->arena, ways, sizeof(double)),
                             .accuracy = NAN,
                             .task = {{NAN, NAN}, NAN, NAN}};
    if (!out->per_class) return fewcast_out_of_memory(err);
    for (size_t c = 0; c < ways; c++)
        out->per_class[c] = NAN;
    fewcast_status status = fewcast_task_support(task, &out->support, err);
    if (status != FEWCAST_OK || out->support->most_shots < 2) return status;
    status = fewcast_evidence_gather(out->support, task->arena, &out->evidence, err);
    if (status != FEWCAST_OK) return status;

    out->has_evidence = true;
    fewcast_network_classes(&fewcast_fitted_weights, &out->evidence, out->per_class);
    double sum = 0;
    for (size_t c = 0; c < ways; c++)
        sum += out->per_class[c];
    out->accuracy = sum / (double)ways;
    out->task = fewcast_network_task(&fewcast_fitted_weights, &out->evidence, out->accuracy);
    return FEWCAST_OK;
}

/* The variance that the episode's queries add to the angle of its true accuracy. */
static double query_noise(const fewcast_task *task, const double *weights) {
    double noise = 0;
    for (size_t c = 0; task->query_counts && c < task->set->ways; c++) {
        double queries = task->query_counts[c];
        double weight = weights ? weights[c] : 1 / (double)task->set->ways;
        if (queries > 0) noise += weight * weight / (4 * queries);
    }
    return noise;
}

static double shifted_mean(const double *logits, size_t ways, double shift) {
    double sum = 0;
    for (size_t c = 0; c < ways; c++)
        sum += fewcast_logistic(logits[c] + shift);
    return sum / (double)ways;
}

/* Moves every class by the same logit until their mean is `accuracy`. */
static void move_classes(double *per_class, size_t ways, double accuracy) {
    for (size_t c = 0; c < ways; c++)
        per_class[c] = isnan(per_class[c]) ? 0 : fewcast_logit(per_class[c]);
    double low = -80, high = 80;
    for (int step = 0; step < 52; step++) {
        double middle = (low + high) / 2;
        *(shifted_mean(per_class, ways, middle) < accuracy ? &low : &high) = middle;
    }
    for (size_t c = 0; c < ways; c++)
        per_class[c] = fewcast_logistic(per_class[c] + high);
}

static fewcast_status calibrate(const fewcast_task *task, const network_outputs *own,
                                double *accuracy, fewcast_half_widths *widths, fewcast_error *err) {
    float measures[FEWCAST_MEASURES];
    fewcast_regression_measure(own->support, own->accuracy, measures);
    return fewcast_regression_apply(task, measures, accuracy, widths, err);
}

/* Scales the priors to a sum of 1, and widens `widths`: the fewer shots carry the weight, the less
 * their errors average out. */
static fewcast_status weigh_classes(const fewcast_support *support, const double *priors,
                                    double *weights, fewcast_half_widths *widths,
                                    fewcast_error *err) {
    double total = 0, weighted = 0, equal = 0, ways = (double)support->ways;
    for (size_t c = 0; c < support->ways; c++)
        total += priors[c] >= 0 ? priors[c] : NAN;
    if (!(total > 0) || isinf(total))
        return fewcast_fail(err, FEWCAST_BAD_INPUT,
                            "priors must be finite and not negative, with a positive sum");
    for (size_t c = 0; c < support->ways; c++) {
        weights[c] = priors[c] / total;
        weighted += weights[c] * weights[c] / support->shots[c];
        equal += 1 / (ways * ways * support->shots[c]);
    }
    double widening = sqrt(fewcast_at_least(weighted / equal, 1));
    widths->below *= widening;
    widths->above *= widening;
    return FEWCAST_OK;
}

static fewcast_curve curve_from(const network_outputs *own, double accuracy) {
    fewcast_curve curve = {own->support->ways, own->support->shots, accuracy, NAN, NAN};
    if (!own->has_evidence || isnan(accuracy)) return curve;
    double ceiling = fewcast_logistic(fewcast_logit(accuracy) + own->task.gain);
    curve.ceiling = fewcast_at_least(ceiling, accuracy);
    curve.convergence = own->task.convergence;
    return curve;
}

fewcast_status fewcast_forecast_task(fewcast_task *task, const double *priors, bool calibrated,
                                     fewcast_forecast *out, fewcast_error *err) {
    size_t ways = task->set->ways;
    network_outputs own;
    fewcast_status status = run_networks(task, &own, err);
    if (status != FEWCAST_OK) return status;
    double accuracy = own.accuracy, *weights = NULL;
    fewcast_half_widths widths = own.task.widths;
    if (calibrated) {
        status = calibrate(task, &own, &accuracy, &widths, err);
        if (status != FEWCAST_OK) return status;
        if (!isnan(accuracy)) move_classes(own.per_class, ways, accuracy);
    }
    if (priors) {
        weights = fewcast_arena_take(task->arena, ways, sizeof *weights);
        if (!weights) return fewcast_out_of_memory(err);
        status = weigh_classes(own.support, priors, weights, &widths, err);
        if (status != FEWCAST_OK) return status;
        double sum = 0;
        for (size_t c = 0; c < ways; c++)
            sum += weights[c] * own.per_class[c];
        accuracy = sum > 1 ? 1 : sum;
    }
    *out = (fewcast_forecast){fewcast_with_interval(accuracy, widths, query_noise(task, weights)),
                              own.per_class, curve_from(&own, accuracy)};
    return FEWCAST_OK;
}

/* A sweep needs only the total, so it is spared the classes' calibration and the curve. */
static fewcast_status estimate_total(const fewcast_estimator *estimator, fewcast_task *task,
                                     fewcast_estimate *out, fewcast_error *err) {
    network_outputs own;
    fewcast_status status = run_networks(task, &own, err);
    double accuracy = own.accuracy;
    fewcast_half_widths widths = own.task.widths;
    if (status == FEWCAST_OK && estimator->needs_calibration)
        status = calibrate(task, &own, &accuracy, &widths, err);
    if (status == FEWCAST_OK)
        *out = fewcast_with_interval(accuracy, widths, query_noise(task, NULL));
    return status;
}

static fewcast_status measure_task(fewcast_task *task, float *measures, fewcast_error *err) {
    network_outputs own;
    fewcast_status status = run_networks(task, &own, err);
    if (status != FEWCAST_OK) return status;
    fewcast_regression_measure(own.support, own.accuracy, measures);
    measures[FEWCAST_MEASURE_QUERY_NOISE] = (float)query_noise(task, NULL);
    return FEWCAST_OK;
}

static const char *const MEASURE_NAMES[FEWCAST_MEASURES] = {
    [FEWCAST_MEASURE_ESTIMATE] = "fewcast_angle",
    [FEWCAST_MEASURE_DISTANCE] = "fewcast_log_distance",
    [FEWCAST_MEASURE_NEAREST] = "fewcast_nearest",
    [FEWCAST_MEASURE_UNEVENNESS] = "fewcast_unevenness",
    [FEWCAST_MEASURE_QUERY_NOISE] = "fewcast_query_noise",
};

static const fewcast_calibrator CALIBRATOR = {.measure_names = MEASURE_NAMES,
                                              .measure_count = FEWCAST_MEASURES,
                                              .learn = fewcast_regression_learn,
                                              .measure = measure_task,
                                              .fit = fewcast_regression_fit};

/* About as dear as a Gaussian estimator and leave-one-out together. */
static double seconds(const fewcast_shape *shape, uint64_t draws) {
    return fewcast_gaussian_seconds(shape, draws) + fewcast_passes_seconds(shape);
}

const fewcast_estimator fewcast_forecast_estimators[] = {
    {.name = "fewcast",
     .description = "fewcast's own estimator",
     .estimate = estimate_total,
     .seconds = seconds,
     .has_interval = true,
     .has_forecast = true,
     .headline = true},
    {.name = "fewcast+cal",
     .description = "fewcast's own estimator; adjusted on the calibration bank",
     .estimate = estimate_total,
     .seconds = seconds,
     .has_interval = true,
     .has_forecast = true,
     .headline = true,
     .needs_calibration = true,
     .calibrator = &CALIBRATOR},
    {.estimate = NULL},
};
