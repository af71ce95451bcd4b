/* The Gaussian estimators: each distance, with each covariance. */
#include "estimate/gaussian/gaussian.h"

#define ROW(NAME, TEXT, DISTANCE, COVARIANCE, HEADLINE)                                            \
    {                                                                                              \
        NAME, TEXT, fewcast_estimate_gaussian, fewcast_gaussian_seconds,                           \
            .headline = (HEADLINE), .only_nearest_mean = true, .is_gaussian = true,                \
            .distance = FEWCAST_DISTANCE_##DISTANCE, .covariance = FEWCAST_COVARIANCE_##COVARIANCE \
    }

#define PAPER_TEXT "the paper's Gaussian model, its distances corrected by Lemma 1"
#define PROJECTED_TEXT "the Gaussian model, with the true gap along each estimated axis"
#define NAIVE_TEXT "the paper's Gaussian model without any correction"
#define IDENTITY_TEXT "; identity covariance"
#define SHARED_TEXT "; one variance for all classes"
#define ISOTROPIC_TEXT "; one variance a class"
#define FULL_TEXT "; a full covariance a class"

const fewcast_estimator fewcast_gaussian_estimators[] = {
    ROW("paper", PAPER_TEXT, PAPER, BY_RULE, true),
    ROW("paper-identity", PAPER_TEXT IDENTITY_TEXT, PAPER, IDENTITY, false),
    ROW("paper-shared", PAPER_TEXT SHARED_TEXT, PAPER, SHARED, false),
    ROW("paper-isotropic", PAPER_TEXT ISOTROPIC_TEXT, PAPER, ISOTROPIC, false),
    ROW("paper-full", PAPER_TEXT FULL_TEXT, PAPER, FULL, false),
    ROW("projected", PROJECTED_TEXT, PROJECTED, BY_RULE, false),
    ROW("projected-identity", PROJECTED_TEXT IDENTITY_TEXT, PROJECTED, IDENTITY, false),
    ROW("projected-shared", PROJECTED_TEXT SHARED_TEXT, PROJECTED, SHARED, false),
    ROW("projected-isotropic", PROJECTED_TEXT ISOTROPIC_TEXT, PROJECTED, ISOTROPIC, true),
    ROW("projected-full", PROJECTED_TEXT FULL_TEXT, PROJECTED, FULL, false),
    ROW("naive", NAIVE_TEXT, NAIVE, BY_RULE, false),
    ROW("naive-identity", NAIVE_TEXT IDENTITY_TEXT, NAIVE, IDENTITY, false),
    ROW("naive-shared", NAIVE_TEXT SHARED_TEXT, NAIVE, SHARED, false),
    ROW("naive-isotropic", NAIVE_TEXT ISOTROPIC_TEXT, NAIVE, ISOTROPIC, false),
    ROW("naive-full", NAIVE_TEXT FULL_TEXT, NAIVE, FULL, false),
    {.estimate = NULL},
};
