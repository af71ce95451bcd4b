#include "sweep/score.h"

#include <math.h>

void fewcast_moments_add(fewcast_moments *moments, double value) {
    double step = value - moments->mean;
    moments->count++;
    moments->mean += step / (double)moments->count;
    moments->squares += step * (value - moments->mean);
}

/* P(|T| < sqrt(freedom) tan(angle)), by the finite series of Abramowitz and Stegun 26.7.3-4. */
static double student_coverage(double angle, uint64_t freedom) {
    bool odd = freedom % 2 == 1;
    double cosine = cos(angle);
    double term = odd ? cosine : 1;
    double sum = 0;
    for (uint64_t power = odd; power + 2 <= freedom; power += 2) {
        sum += term;
        term *= cosine * cosine * (double)(power + 1) / (double)(power + 2);
    }
    return odd ? (angle + sin(angle) * sum) * 2 / M_PI : sin(angle) * sum;
}

static double student_975(uint64_t freedom) {
    /* The first term of the expansion about the normal is good to 3e-6 from here. */
    if (freedom > 1000) return 1.959964 + 2.372271 / (double)freedom;
    double low = 0;
    double high = M_PI / 2;
    for (int i = 0; i < 50; i++) {
        double middle = (low + high) / 2;
        if (student_coverage(middle, freedom) < 0.95)
            low = middle;
        else
            high = middle;
    }
    return sqrt((double)freedom) * tan(low);
}

double fewcast_moments_ci95(const fewcast_moments *moments, bool student) {
    if (moments->count < 2) return NAN;
    double count = (double)moments->count;
    double quantile = student ? student_975(moments->count - 1) : 1.96;
    return quantile * sqrt(moments->squares / (count - 1) / count);
}

void fewcast_tally_add(fewcast_tally *tally, double predicted, double truth) {
    if (isnan(predicted) || !(truth > 0)) return;
    double predicted_step = predicted - tally->predicted.mean;
    fewcast_moments_add(&tally->percent_error, 100 * fabs(predicted - truth) / truth);
    fewcast_moments_add(&tally->error, predicted - truth);
    fewcast_moments_add(&tally->predicted, predicted);
    fewcast_moments_add(&tally->truth, truth);
    tally->cross += predicted_step * (truth - tally->truth.mean);
}

fewcast_score fewcast_tally_score(const fewcast_tally *tally, bool student) {
    const fewcast_moments *error = &tally->error;
    if (error->count == 0) return (fewcast_score){NAN, NAN, NAN, NAN, NAN, 0};
    double spread = sqrt(tally->predicted.squares * tally->truth.squares);
    return (fewcast_score){
        .mape = tally->percent_error.mean,
        .mape_ci95 = fewcast_moments_ci95(&tally->percent_error, student),
        .bias = error->mean,
        .rmse = sqrt(error->squares / (double)error->count + error->mean * error->mean),
        .correlation = spread > 0 ? tally->cross / spread : NAN,
        .episodes_used = error->count,
    };
}
