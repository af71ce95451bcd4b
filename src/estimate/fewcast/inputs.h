/* The evidence, laid out as the networks take it. tools/fit trains on these very rows. */
#ifndef FEWCAST_ESTIMATE_FEWCAST_INPUTS_H
#define FEWCAST_ESTIMATE_FEWCAST_INPUTS_H

#include "estimate/fewcast/scores.h"

enum {
    FEWCAST_MOST_CLASS_INPUTS = FEWCAST_CLASS_INPUTS + FEWCAST_SCORE_INPUTS,
    /* The last inputs of a task mark which classifier it has. */
    FEWCAST_NAMED_CLASSIFIERS = 7,
    FEWCAST_MOST_TASK_INPUTS =
        FEWCAST_TASK_INPUTS + FEWCAST_SCORE_TASK_INPUTS + FEWCAST_NAMED_CLASSIFIERS,
    FEWCAST_CORRECTIONS = 2
};

typedef struct fewcast_class_inputs {
    /* Logits that the network may add to the anchor, each in a share of its choice. */
    float corrections[FEWCAST_CORRECTIONS];
    float anchor;   /* nearest class mean's; other classifiers start from its forecast */
    float smoothed; /* the soft count of the class's held-out shots, as a share */
    float shots;
    float sharing; /* classes with this one's mean, itself too */
    float values[FEWCAST_MOST_CLASS_INPUTS];
} fewcast_class_inputs;

typedef struct fewcast_inputs {
    size_t ways;
    double shots; /* harmonic mean */
    size_t task_count, class_count;
    float values[FEWCAST_MOST_TASK_INPUTS];
    fewcast_class_inputs *classes;
} fewcast_inputs;

/* For nearest class mean. False when `arena` is out of memory. */
bool fewcast_inputs_of_means(const fewcast_evidence *evidence, fewcast_arena *arena,
                             fewcast_inputs *out);
/* Extends them for another classifier, and leaves it unmarked. */
void fewcast_inputs_add_scores(const fewcast_evidence *evidence,
                               const fewcast_score_evidence *scores, fewcast_inputs *inputs);

#endif
