#include "estimate/fewcast/inputs.h"

#include <string.h>

/* Beyond these, one logit is as certain as another. */
static float logit_difference(double to, double from) {
    return (float)(fewcast_clamp(to, -8, 10) - fewcast_clamp(from, -8, 10));
}

bool fewcast_inputs_of_means(const fewcast_evidence *evidence, fewcast_arena *arena,
                             fewcast_inputs *out) {
    const fewcast_support *support = evidence->margins.support;
    out->ways = support->ways;
    out->shots = evidence->shots;
    out->task_count = FEWCAST_TASK_INPUTS;
    out->class_count = FEWCAST_CLASS_INPUTS;
    out->classes = fewcast_arena_take(arena, support->ways, sizeof *out->classes);
    memcpy(out->values, evidence->inputs, sizeof evidence->inputs);
    for (size_t c = 0; out->classes && c < support->ways; c++) {
        const fewcast_class_evidence *from = &evidence->classes[c];
        fewcast_class_inputs *to = &out->classes[c];
        to->corrections[0] = logit_difference(from->logits[FEWCAST_GUESS_BLURRED], from->anchor);
        to->corrections[1] = logit_difference(from->logits[FEWCAST_GUESS_POOLED], from->anchor);
        to->anchor = (float)from->anchor;
        to->smoothed = (float)from->smoothed;
        to->shots = (float)support->shots[c];
        to->sharing = (float)(from->coincident + 1);
        memcpy(to->values, from->inputs, sizeof from->inputs);
    }
    return out->classes != NULL;
}

void fewcast_inputs_add_scores(const fewcast_evidence *evidence,
                               const fewcast_score_evidence *scores, fewcast_inputs *inputs) {
    inputs->task_count = FEWCAST_MOST_TASK_INPUTS;
    inputs->class_count = FEWCAST_MOST_CLASS_INPUTS;
    float *added = inputs->values + FEWCAST_TASK_INPUTS;
    memcpy(added, scores->inputs, sizeof scores->inputs);
    memset(added + FEWCAST_SCORE_TASK_INPUTS, 0, FEWCAST_NAMED_CLASSIFIERS * sizeof *added);
    for (size_t c = 0; c < inputs->ways; c++) {
        const float *of_means = evidence->classes[c].logits;
        const fewcast_class_scores *from = &scores->classes[c];
        fewcast_class_inputs *to = &inputs->classes[c];
        to->corrections[0] =
            logit_difference(from->logits[FEWCAST_SCORE_BLURRED], of_means[FEWCAST_GUESS_BLURRED]);
        to->corrections[1] =
            logit_difference(from->logits[FEWCAST_SCORE_SHIFTED], of_means[FEWCAST_GUESS_OWN]);
        to->smoothed = (float)from->smoothed;
        memcpy(to->values + FEWCAST_CLASS_INPUTS, from->inputs, sizeof from->inputs);
    }
}
