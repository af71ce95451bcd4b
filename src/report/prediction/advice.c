#include "report/prediction/advice.h"

#include <math.h>

#include "report/prediction/curve_points.h"
#include "report/prediction/figures.h"

/* NULL when there is no advice to give. */
static const fewcast_curve *curve_to_advise_on(const fewcast_prediction *prediction) {
    const fewcast_detail *detail = fewcast_assessment_detail(fewcast_recommended(prediction));
    return detail && !detail->forecast.curve.near_chance ? &detail->forecast.curve : NULL;
}

static void describe_labels(const fewcast_writer *to, const fewcast_prediction *prediction,
                            const fewcast_curve *curve, double shots, double probability) {
    double at_random = fewcast_labels_at_random(curve, shots, fewcast_arrival_shares(prediction));
    fewcast_text otherwise = {0};
    if (isfinite(at_random))
        fewcast_text_printf(&otherwise, "and about %.0f if rows come at random", at_random);
    else
        fewcast_text_printf(&otherwise, "which you must, since some class has a prior of 0");
    to->out->failed |= otherwise.failed;
    if (!otherwise.failed)
        fewcast_say(
            to,
            "A probability of %.0f %% takes about %.0f shots a class: %.0f more to label if "
            "you can pick each row's class, %s.",
            100 * probability, shots, fewcast_labels_by_class(curve, shots), otherwise.data);
    fewcast_text_free(&otherwise);
}

void fewcast_describe_target(const fewcast_writer *to, const fewcast_prediction *prediction) {
    const fewcast_curve *curve = curve_to_advise_on(prediction);
    if (!curve || !(prediction->target > 0)) return;
    fewcast_target_advice advice =
        fewcast_advise_on_target(curve, prediction->target, fewcast_arrival_shares(prediction));
    fewcast_say(to, "Target: the shots you have reach %g %% with a probability of %.0f %%.",
                100 * prediction->target, fewcast_odds_percent(advice.probability));
    if (isnan(advice.shots)) {
        fewcast_say(to, "The shots needed for it cannot be told from one shot a class.");
    } else if (isfinite(advice.shots)) {
        if (advice.labels_by_class > 0)
            describe_labels(to, prediction, curve, advice.shots, FEWCAST_ADVISED_PROBABILITY);
    } else {
        double even = fewcast_curve_shots_for(curve, prediction->target);
        fewcast_say(to,
                    "These features %s reach it: more shots level off near %.1f %%, and "
                    "even unlimited shots get there with a probability of %.0f %%.",
                    isfinite(even) ? "may never" : "will probably never", 100 * curve->ceiling,
                    fewcast_odds_percent(advice.ceiling_probability));
        if (isfinite(even) && fewcast_labels_by_class(curve, even) > 0)
            describe_labels(to, prediction, curve, even, 0.5);
    }
}

static void count_cell(fewcast_table *table, double count) {
    if (isfinite(count))
        fewcast_table_cell(table, "%.0f", count);
    else
        fewcast_table_cell(table, "-");
}

static void add_point(fewcast_table *table, const fewcast_prediction *prediction,
                      const fewcast_curve *curve, double shots) {
    count_cell(table, fewcast_labels_by_class(curve, shots));
    count_cell(table, fewcast_labels_at_random(curve, shots, fewcast_arrival_shares(prediction)));
    fewcast_table_estimate(table, fewcast_curve_estimate(curve, shots));
    if (prediction->target > 0)
        fewcast_table_cell(
            table, "%.0f %%",
            fewcast_odds_percent(fewcast_curve_probability(curve, shots, prediction->target)));
}

void fewcast_describe_curve(const fewcast_writer *to, const fewcast_prediction *prediction) {
    const fewcast_curve *curve = curve_to_advise_on(prediction);
    double shots[FEWCAST_MOST_CURVE_POINTS];
    size_t count = curve ? fewcast_curve_points(curve, shots) : 0;
    if (count == 0) return;
    fewcast_say_heading(to, "With more shots");
    fewcast_say(to, "More labels are counted twice: when you can pick each row's class, and when "
                    "rows come at random.");
    if (to->is_html) fewcast_draw_curve(curve, prediction->target, to->out);
    fewcast_table table =
        fewcast_table_begin(prediction->target > 0 ? 6 : 5, 1,
                            (const char *[]){"shots a class", "labels, picked", "at random",
                                             "expected", "90 % interval", "reaches target"});
    for (size_t i = 0; i < count; i++) {
        double leading = shots[i] / pow(10, floor(log10(shots[i]) + 1e-9));
        if (i > 0 && leading != 1 && leading != 2 && leading != 5) continue;
        if (i == 0)
            fewcast_table_cell(&table, "now");
        else
            fewcast_table_cell(&table, "%.0f", shots[i]);
        add_point(&table, prediction, curve, shots[i]);
    }
    fewcast_table_cell(&table, "unlimited");
    add_point(&table, prediction, curve, INFINITY);
    fewcast_say_table(to, &table);
}

void fewcast_describe_next_rows(const fewcast_writer *to, const fewcast_prediction *prediction) {
    if (!prediction->label_next) return;
    const fewcast_unlabelled_rows *unlabelled = &prediction->inputs.unlabelled;
    fewcast_say_heading(to, "Rows to label next, the most useful first");
    fewcast_text list = {0};
    for (size_t i = 0; i < prediction->label_next_count; i++) {
        fewcast_text_printf(&list, "%s%u", i ? ", " : "", prediction->label_next[i]);
        const char *id = fewcast_row_id(&unlabelled->ids, prediction->label_next[i]);
        if (id) fewcast_text_printf(&list, " (%s)", id);
    }
    to->out->failed |= list.failed;
    if (!list.failed) fewcast_say(to, "%s", list.data);
    fewcast_text_free(&list);
    fewcast_say(to,
                "They count from 0 in the %s file. Once they are labelled, name their rows of the "
                "support in --chosen: they are no random sample, and the forecast must know that.",
                unlabelled->in_support ? "support" : "unlabelled");
}
