/* Up to four boundaries: one dimension exactly, and the other three on shifted lattices. */
#include <math.h>

#include "estimate/orthant_rules.h"

enum { FEW = FEWCAST_FEW_BOUNDARIES };

/* One lattice is more precise than this many plain draws while every boundary meets the line at a
 * cosine of SHALLOW or more, and two are beyond. tests/unit/test_orthant.c measures it. */
enum { DRAWS_A_LATTICE = 10000 };
static const double SHALLOW = 0.65;

typedef struct {
    size_t count;
    double correlations[FEW][FEW];
    double reaches[FEW]; /* each boundary's distance in deviations */
    bool blocked;        /* a boundary without variance is already crossed */
} standard_form;

/* Spare places repeat the first boundary, which changes no probability. */
static void standardise(size_t count, const double *covariance, const double *gaps,
                        standard_form *form) {
    size_t kept[FEW] = {0};
    double inverses[FEW] = {0};
    form->count = 0;
    form->blocked = false;
    for (size_t j = 0; j < count; j++) {
        double variance = covariance[j * count + j];
        if (variance > 0 && gaps[j] < INFINITY) {
            inverses[form->count] = 1 / sqrt(variance);
            kept[form->count++] = j;
        } else if (!(gaps[j] > 0)) {
            form->blocked = true;
        }
    }
    if (form->count == 0) return;
    for (size_t j = form->count; j < FEW; j++) {
        kept[j] = kept[0];
        inverses[j] = inverses[0];
    }
    for (size_t i = 0; i < FEW; i++) {
        form->reaches[i] = gaps[kept[i]] * inverses[i];
        for (size_t j = 0; j < FEW; j++)
            form->correlations[i][j] =
                covariance[kept[i] * count + kept[j]] * inverses[i] * inverses[j];
    }
}

/* The cosines between the normals and the line; the first is positive. */
static void aim_line(const standard_form *form, double cosines[FEW]) {
    double signs[FEW];
    for (size_t j = 0; j < FEW; j++)
        signs[j] = j < form->count;
    double length = 0;
    for (int flips = 0; flips < 2 * FEW; flips++) {
        size_t weakest = 0;
        length = 0;
        for (size_t i = 0; i < FEW; i++) {
            cosines[i] = 0;
            for (size_t j = 0; j < FEW; j++)
                cosines[i] += form->correlations[i][j] * signs[j];
            length += signs[i] * cosines[i];
        }
        for (size_t i = 1; i < form->count; i++)
            weakest = signs[i] * cosines[i] < signs[weakest] * cosines[weakest] ? i : weakest;
        if (signs[weakest] * cosines[weakest] > 0.999) break;
        signs[weakest] = -signs[weakest];
    }
    double inverse = copysign(1 / sqrt(length), cosines[0]);
    for (size_t i = 0; i < FEW; i++)
        cosines[i] *= inverse;
}

/* Fills all of `limits` but the offsets, which are returned for a spread of 1. Returns the least
 * cosine. */
static double set_limits(const standard_form *form, fewcast_few_limits *limits,
                         double offsets[FEW]) {
    double cosines[FEW];
    aim_line(form, cosines);
    double across[FEW * FEW];
    for (size_t i = 0; i < FEW; i++)
        for (size_t j = 0; j < FEW; j++)
            across[i * FEW + j] = form->correlations[i][j] - cosines[i] * cosines[j];
    double factor[(FEW - 1) * FEW] = {0};
    fewcast_low_rank_factor(FEW, across, FEW - 1, 1e-12, factor);

    double least = 1;
    limits->ahead = 0;
    for (size_t j = 0, behind = FEW; j < FEW; j++) {
        size_t place = cosines[j] > 0 ? limits->ahead++ : --behind;
        double cosine = fabs(cosines[j]);
        double inverse = 1 / cosine;
        least = cosine < least ? cosine : least;
        offsets[place] = form->reaches[j] * inverse;
        for (size_t axis = 0; axis < FEW - 1; axis++)
            limits->slopes[place][axis] = (float)(factor[axis * FEW + j] * inverse);
    }
    return least;
}

static double integrate(fewcast_integrator *integrator, size_t class_index,
                        const fewcast_few_limits *limits, uint64_t lattices, double nearest) {
    /* The weights' sum has a known mean, so a guess at the answer takes most of their noise out. */
    double guess = nearest < -0.5 ? 1 : nearest < 0.5 ? 0.6 : 0;
    double crossed = 0;
    for (uint64_t index = 0; index < lattices; index++) {
        fewcast_lattice scratch;
        const fewcast_lattice *lattice =
            fewcast_integrator_lattice(integrator, class_index, index, &scratch);
        crossed += integrator->kernels->lattice_crossings(limits, lattice) +
                   guess * (1 - lattice->total_weight);
    }
    double probability = 1 - crossed / (double)lattices;
    return probability < 0 ? 0 : probability > 1 ? 1 : probability;
}

void fewcast_orthant_on_lattices(fewcast_integrator *integrator, size_t class_index, size_t count,
                                 const double *covariance, const double *gaps,
                                 const double *spreads, size_t spread_count,
                                 double *probabilities) {
    standard_form form;
    standardise(count, covariance, gaps, &form);
    if (form.blocked || form.count <= 1) {
        for (size_t s = 0; s < spread_count; s++)
            probabilities[s] = form.blocked || form.count == 0
                                   ? !form.blocked
                                   : fewcast_normal_cdf(form.reaches[0] / spreads[s]);
        return;
    }
    fewcast_few_limits limits;
    double offsets[FEW];
    uint64_t worth =
        set_limits(&form, &limits, offsets) < SHALLOW ? DRAWS_A_LATTICE / 2 : DRAWS_A_LATTICE;
    uint64_t lattices = 1;
    if (integrator->draws > worth) lattices = (integrator->draws + worth - 1) / worth;
    double nearest = form.reaches[0];
    for (size_t j = 1; j < FEW; j++)
        nearest = form.reaches[j] < nearest ? form.reaches[j] : nearest;

    for (size_t s = 0; s < spread_count; s++) {
        double inverse = 1 / spreads[s];
        for (size_t j = 0; j < FEW; j++)
            limits.offsets[j] = fewcast_narrow_offset(offsets[j] * inverse);
        probabilities[s] =
            fabs(nearest * inverse) > FEWCAST_OUT_OF_REACH
                ? nearest > 0
                : integrate(integrator, class_index, &limits, lattices, nearest * inverse);
    }
}
