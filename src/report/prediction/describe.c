/* The order of a prediction's words. The terminal and the page say the same; the page adds figures.
 */
#include <stdio.h>

#include "report/draw/html.h"
#include "report/prediction/advice.h"
#include "report/prediction/classes.h"
#include "report/prediction/comparisons.h"
#include "report/prediction/lead.h"
#include "report/prediction/render.h"

static void describe_prediction(const fewcast_writer *to, const fewcast_prediction *prediction,
                                bool whole) {
    fewcast_describe_lead(to, prediction, whole);
    fewcast_describe_target(to, prediction);
    const fewcast_warnings *warnings = &prediction->inputs.warnings;
    for (size_t i = 0; to->is_html && i < warnings->count; i++)
        fewcast_html_warning(to->out, warnings->messages[i]);
    fewcast_describe_classifiers(to, prediction);
    fewcast_describe_next_rows(to, prediction);
    if (!whole) return;
    fewcast_describe_curve(to, prediction);
    fewcast_describe_classes(to, prediction);
    fewcast_describe_suspects(to, prediction);
    fewcast_describe_other_estimates(to, prediction);
}

void fewcast_describe_ranking(const fewcast_ranking *ranking, bool as_html, fewcast_text *out) {
    const fewcast_prediction *best = ranking->items[0].prediction;
    fewcast_writer top = {out, as_html, 2};
    if (as_html) {
        char title[256];
        (void)snprintf(title, sizeof title, "Expected accuracy: %s",
                       ranking->count > 1 ? "a ranking" : best->inputs.name);
        fewcast_html_begin(out, title);
    }
    if (ranking->count == 1)
        describe_prediction(&top, best, true);
    else
        fewcast_describe_order(&top, ranking);
    for (size_t i = 0; ranking->count > 1 && i < ranking->count; i++) {
        fewcast_say_heading(&top, ranking->items[i].prediction->inputs.name);
        describe_prediction(&(fewcast_writer){out, as_html, 3}, ranking->items[i].prediction,
                            as_html);
    }
    if (as_html) fewcast_html_end(out);
}
