/* Shots that look mislabelled: held out, they fall to another class, and by more than the hard
 * shots of real classes do. This is about the labels, so it is the same for every classifier. */
#ifndef FEWCAST_ESTIMATE_FEWCAST_SUSPECTS_H
#define FEWCAST_ESTIMATE_FEWCAST_SUSPECTS_H

#include "estimate/fewcast/weights.h"

/* A shot is listed from this probability up. */
#define FEWCAST_SUSPECT_PROBABILITY 0.5

typedef struct fewcast_suspect {
    uint32_t pool_row;
    uint32_t labelled, likely; /* classes of the episode, from 0 to ways - 1 */
    double score;              /* standard deviations from its class towards the likely one */
    double probability;        /* that its label is wrong, if about 1 label in 50 is */
} fewcast_suspect;

/* The suspects, likeliest first, taken from task->arena. A class needs three shots to have one. */
fewcast_status fewcast_find_suspects(fewcast_task *task, fewcast_suspect **suspects, size_t *count,
                                     fewcast_error *err);

/* Whether a shot of class c could be a suspect. If so, writes it but for its probability, and the
 * inputs of the network that gives that. */
bool fewcast_describe_suspect(const fewcast_evidence *evidence, size_t c, size_t shot,
                              fewcast_suspect *out, float inputs[FEWCAST_SUSPECT_INPUTS]);

#endif
