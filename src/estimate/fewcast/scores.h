/* Evidence from a classifier's own scores, for those that are not nearest class mean. Scores enter
 * only as ratios of their differences, so their unit and origin do not matter. After any change,
 * tools/fit must make the weights again. */
#ifndef FEWCAST_ESTIMATE_FEWCAST_SCORES_H
#define FEWCAST_ESTIMATE_FEWCAST_SCORES_H

#include "estimate/fewcast/evidence.h"
#include "estimate/task.h"

/* A class's inputs. Those before FEWCAST_SCORE_GUESSES are guesses at its accuracy. */
enum {
    FEWCAST_SCORE_COUNTED, /* of the held-out shots, as in fewcast_guess */
    FEWCAST_SCORE_SMOOTHED,
    FEWCAST_SCORE_BLURRED,
    FEWCAST_SCORE_MODELLED,      /* from the mean and variance of their margins */
    FEWCAST_SCORE_SHIFTED,       /* FEWCAST_GUESS_OWN, with the classifier's boundaries */
    FEWCAST_SCORE_SHIFTED_COUNT, /* FEWCAST_GUESS_SMOOTHED, likewise */
    FEWCAST_SCORE_GUESSES,
    FEWCAST_SCORE_SHOT_MEAN = FEWCAST_SCORE_GUESSES, /* of each shot's worst held-out margin */
    FEWCAST_SCORE_SHOT_WORST,
    FEWCAST_SCORE_DISAGREEMENT, /* of those margins with nearest class mean's */
    FEWCAST_SCORE_INCOMING,     /* held-out shots of other classes that it takes */
    FEWCAST_SCORE_FITTED,       /* the share of its shots that the fit to all labels correctly */
    FEWCAST_SCORE_OFFSET,       /* of its boundaries from midway, towards its rivals */
    FEWCAST_SCORE_FIT_SPREAD,   /* of the fitted margins, beside the gap between the classes */
    FEWCAST_SCORE_GAP_KEPT,     /* the held-out gap over the fitted one */
    FEWCAST_SCORE_SIZE,         /* log k_c beside the task's */
    FEWCAST_SCORE_SINGLE,       /* 1 for a class of one shot */
    FEWCAST_SCORE_INPUTS
};

/* A task's inputs: the means of its classes' inputs, each guess for the whole task, then these. */
enum {
    FEWCAST_SCORE_TASK_GUESSES = FEWCAST_SCORE_INPUTS,
    FEWCAST_SCORE_TASK_UNEVENNESS = FEWCAST_SCORE_TASK_GUESSES + FEWCAST_SCORE_GUESSES,
    FEWCAST_SCORE_TASK_PARAMETERS, /* the log of each over its default */
    /* The rows a class that a transductive classifier learns from. */
    FEWCAST_SCORE_TASK_QUERIES = FEWCAST_SCORE_TASK_PARAMETERS + FEWCAST_MOST_PARAMETERS,
    FEWCAST_SCORE_TASK_FILLING, /* shots over dimensions */
    FEWCAST_SCORE_TASK_INPUTS
};

typedef struct fewcast_class_scores {
    float inputs[FEWCAST_SCORE_INPUTS];
    float logits[FEWCAST_SCORE_GUESSES];
    double smoothed; /* FEWCAST_SCORE_SMOOTHED as a share */
} fewcast_class_scores;

typedef struct fewcast_score_evidence {
    const fewcast_held_out *held_out;
    float inputs[FEWCAST_SCORE_TASK_INPUTS];
    fewcast_class_scores *classes;
    double *odds;  /* ways x ways: as the evidence's, with the classifier's boundaries */
    double *worst; /* rows: each shot's worst held-out margin, in standard deviations */
} fewcast_score_evidence;

/* `evidence` is that of the task's support. The arrays are taken from task->arena. */
fewcast_status fewcast_score_evidence_gather(fewcast_task *task, const fewcast_evidence *evidence,
                                             fewcast_score_evidence *out, fewcast_error *err);

/* The modelled accuracy that the classifier loses by placing its boundaries elsewhere than midway
 * between the class means. It takes one fit, and holds nothing out. */
fewcast_status fewcast_boundary_loss(fewcast_task *task, const fewcast_evidence *evidence,
                                     double *loss, fewcast_error *err);

/* The share of held-out shots that nearest class mean or the classifier labels correctly, whichever
 * is more. `scores` may be NULL. */
double fewcast_best_held_out(const fewcast_evidence *evidence,
                             const fewcast_score_evidence *scores);

/* The first class with the highest score. */
size_t fewcast_winner(const double *scores, size_t ways);

/* The variance of the logarithms of the shots, once every class has at least `least`. */
double fewcast_unevenness(const uint32_t *shots, size_t ways, double least);

#endif
