/* A prediction in plain words. The terminal and the page say the same; the page adds figures. */
#include <math.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/memory.h"
#include "report/draw/escape.h"
#include "report/draw/html.h"
#include "report/draw/table.h"
#include "report/prediction/render.h"

enum { LISTED_PAIRS = 5, LISTED_SUSPECTS = 10 };

typedef struct {
    fewcast_text *out;
    bool is_html;
    int level; /* of headings on a page */
} writer;

FEWCAST_PRINTF(2) static void say(const writer *to, const char *format, ...) {
    fewcast_text sentence = {0};
    va_list arguments;
    va_start(arguments, format);
    fewcast_text_vprintf(&sentence, format, arguments);
    va_end(arguments);
    if (sentence.failed) {
        to->out->failed = true;
    } else if (to->is_html) {
        fewcast_html_paragraph(to->out, "%s", sentence.data);
    } else {
        fewcast_escape_terminal(to->out, sentence.data);
        fewcast_text_printf(to->out, "\n");
    }
    fewcast_text_free(&sentence);
}

static void heading(const writer *to, const char *title) {
    if (to->is_html) {
        fewcast_html_heading(to->out, to->level, NULL, title);
        return;
    }
    fewcast_text_printf(to->out, "\n");
    say(to, "%s", title);
}

static void finish_table(const writer *to, fewcast_table *table) {
    if (to->is_html)
        fewcast_table_html(table, to->out);
    else
        fewcast_table_terminal(table, to->out);
    fewcast_table_free(table);
}

static fewcast_table begin_table(size_t columns, size_t label_columns, const char *const *titles) {
    fewcast_table table = {.columns = columns, .label_columns = label_columns};
    for (size_t i = 0; i < columns; i++)
        fewcast_table_cell(&table, "%s", titles[i]);
    return table;
}

static void percent_cell(fewcast_table *table, double share) {
    if (isnan(share))
        fewcast_table_cell(table, "-");
    else
        fewcast_table_cell(table, "%.1f %%", 100 * share);
}

static const char *class_name(const fewcast_prediction *prediction, size_t class_index) {
    return prediction->loaded.pool->class_names[class_index];
}

static void describe_support(const writer *to, const fewcast_prediction *prediction) {
    const fewcast_pool *pool = prediction->loaded.pool;
    size_t fewest = SIZE_MAX;
    size_t most = 0;
    for (size_t c = 0; c < pool->classes; c++) {
        fewest = fewcast_min(fewest, prediction->episode.shots[c]);
        most = fewcast_max(most, prediction->episode.shots[c]);
    }
    char range[32] = "";
    if (fewest < most) (void)snprintf(range, sizeof range, "%zu to ", fewest);
    say(to, "Nearest class mean on %zu classes%s, with %s%zu shot%s each in %zu dimension%s.",
        pool->classes, prediction->priors ? " weighted by their priors" : "", range, most,
        most > 1 ? "s" : "", pool->dimensions, pool->dimensions > 1 ? "s" : "");
}

static void describe_target(const writer *to, const fewcast_prediction *prediction,
                            const fewcast_curve *curve) {
    double target = 100 * prediction->target;
    double shots = fewcast_curve_shots_for(curve, prediction->target);
    if (isnan(shots))
        say(to, "The shots needed for %g %% cannot be told from one shot a class.", target);
    else if (isinf(shots))
        say(to, "%g %% is out of reach with these features: more shots level off near %.1f %%.",
            target, 100 * curve->ceiling);
    else if (fewcast_labels_needed(prediction, shots) == 0)
        say(to, "%g %% is expected with the shots you have.", target);
    else
        say(to, "%g %% needs about %.0f shots a class: %.0f more to label.", target, shots,
            fewcast_labels_needed(prediction, shots));
}

static void describe_summary(const writer *to, const fewcast_prediction *prediction) {
    const fewcast_estimate *lead = &prediction->estimates[0];
    const char *estimator = prediction->estimators.items[0].name;
    const fewcast_pool *pool = prediction->loaded.pool;
    if (isnan(lead->accuracy) && pool->rows == pool->classes)
        say(to, "No estimate from one shot a class: it needs at least two shots a class, or a "
                "calibration that covers one shot.");
    else if (isnan(lead->accuracy))
        say(to, "No estimate: %s has no value for this support set.", estimator);
    else if (isnan(lead->low))
        say(to, "Expected accuracy: %.1f %%, by %s.", 100 * lead->accuracy, estimator);
    else
        say(to, "Expected accuracy: %.1f %% (90 %% interval %.1f to %.1f %%), by %s.",
            100 * lead->accuracy, 100 * lead->low, 100 * lead->high, estimator);
    const fewcast_measured *measured = &prediction->measured;
    if (measured->rows > 0 && !isnan(measured->accuracy))
        say(to, "Measured accuracy: %.1f %% (90 %% interval %.1f to %.1f %%), on %zu test rows.",
            100 * measured->accuracy, 100 * measured->low, 100 * measured->high, measured->rows);
    describe_support(to, prediction);
    const fewcast_detail *detail = fewcast_prediction_detail(prediction);
    if (detail && prediction->target > 0) describe_target(to, prediction, &detail->forecast.curve);
}

static void describe_curve(const writer *to, const fewcast_prediction *prediction,
                           const fewcast_curve *curve) {
    double shots[FEWCAST_MOST_CURVE_POINTS];
    size_t count = fewcast_curve_points(curve, shots);
    if (count == 0) return;
    heading(to, "With more shots");
    if (to->is_html) fewcast_draw_curve(prediction, to->out);
    fewcast_table table = begin_table(3, 1, (const char *[]){"shots", "more labels", "expected"});
    for (size_t i = 0; i < count; i++) {
        double leading = shots[i] / pow(10, floor(log10(shots[i]) + 1e-9));
        if (i > 0 && leading != 1 && leading != 2 && leading != 5) continue;
        if (i == 0)
            fewcast_table_cell(&table, "now");
        else
            fewcast_table_cell(&table, "%.0f", shots[i]);
        fewcast_table_cell(&table, "%.0f", fewcast_labels_needed(prediction, shots[i]));
        percent_cell(&table, fewcast_curve_accuracy(curve, shots[i]));
    }
    fewcast_table_cell(&table, "ceiling");
    fewcast_table_cell(&table, "-");
    percent_cell(&table, curve->ceiling);
    finish_table(to, &table);
}

/* Lists the least accurate classes, the worst first, and returns their number. */
static size_t weakest_classes(const double *accuracy, size_t ways, size_t *classes) {
    size_t count = 0;
    for (size_t c = 0; c < ways; c++) {
        size_t place = count;
        if (count < FEWCAST_LISTED_CLASSES) count++;
        for (; place > 0 && accuracy[classes[place - 1]] > accuracy[c]; place--)
            if (place < count) classes[place] = classes[place - 1];
        if (place < count) classes[place] = c;
    }
    return count;
}

static void describe_classes(const writer *to, const fewcast_prediction *prediction,
                             const fewcast_detail *detail, const size_t *classes, size_t count) {
    char title[64] = "By class, the weakest first";
    if (count < prediction->episode.ways)
        (void)snprintf(title, sizeof title, "The %zu weakest classes", count);
    heading(to, title);
    if (to->is_html) fewcast_draw_classes(prediction, classes, count, to->out);
    bool is_measured = prediction->measured.rows > 0;
    fewcast_table table = begin_table(is_measured ? 4 : 3, 1,
                                      (const char *[]){"class", "shots", "expected", "measured"});
    for (size_t i = 0; i < count; i++) {
        fewcast_table_cell(&table, "%s", class_name(prediction, classes[i]));
        fewcast_table_cell(&table, "%u", prediction->episode.shots[classes[i]]);
        percent_cell(&table, detail->forecast.per_class[classes[i]]);
        if (is_measured) percent_cell(&table, prediction->measured.per_class[classes[i]]);
    }
    finish_table(to, &table);
}

static void describe_confusions(const writer *to, const fewcast_prediction *prediction,
                                const fewcast_detail *detail, const size_t *classes, size_t count) {
    if (detail->pair_count == 0) return;
    heading(to, "Most likely confusions");
    if (to->is_html) fewcast_draw_confusion(prediction, classes, count, to->out);
    fewcast_table table =
        begin_table(4, 2, (const char *[]){"class", "taken for", "share", "the other way"});
    for (size_t i = 0; i < fewcast_min(detail->pair_count, LISTED_PAIRS); i++) {
        fewcast_table_cell(&table, "%s", class_name(prediction, detail->pairs[i].from));
        fewcast_table_cell(&table, "%s", class_name(prediction, detail->pairs[i].to));
        percent_cell(&table, detail->pairs[i].share);
        percent_cell(&table, detail->pairs[i].reverse_share);
    }
    finish_table(to, &table);
}

static void describe_suspects(const writer *to, const fewcast_prediction *prediction) {
    if (prediction->suspect_count == 0) return;
    heading(to, "Shots that look mislabelled (rows count from 0)");
    fewcast_table table = begin_table(3, 3, (const char *[]){"row", "labelled", "looks like"});
    for (size_t i = 0; i < fewcast_min(prediction->suspect_count, LISTED_SUSPECTS); i++) {
        const fewcast_suspect *suspect = &prediction->suspects[i];
        fewcast_table_cell(&table, "%u", prediction->loaded.pool->source_rows[suspect->pool_row]);
        fewcast_table_cell(&table, "%s", class_name(prediction, suspect->labelled));
        fewcast_table_cell(&table, "%s", class_name(prediction, suspect->likely));
    }
    finish_table(to, &table);
    if (prediction->suspect_count > LISTED_SUSPECTS)
        say(to, "The JSON lists %zu more.", prediction->suspect_count - LISTED_SUSPECTS);
}

static void describe_other_estimates(const writer *to, const fewcast_prediction *prediction) {
    fewcast_table table = begin_table(2, 1, (const char *[]){"estimator", "accuracy"});
    size_t listed = 0;
    for (size_t i = 1; i < prediction->shown_estimators; i++) {
        if (isnan(prediction->estimates[i].accuracy)) continue;
        fewcast_table_cell(&table, "%s", prediction->estimators.items[i].name);
        percent_cell(&table, prediction->estimates[i].accuracy);
        listed++;
    }
    if (listed == 0) {
        fewcast_table_free(&table);
        return;
    }
    heading(to, prediction->priors ? "Other estimates (only fewcast uses the priors)"
                                   : "Other estimates");
    finish_table(to, &table);
}

static void describe_prediction(const writer *to, const fewcast_prediction *prediction) {
    describe_summary(to, prediction);
    for (size_t i = 0; to->is_html && i < prediction->warnings.count; i++)
        fewcast_html_warning(to->out, prediction->warnings.messages[i]);
    const fewcast_detail *detail = fewcast_prediction_detail(prediction);
    if (detail) {
        size_t classes[FEWCAST_LISTED_CLASSES];
        size_t count =
            weakest_classes(detail->forecast.per_class, prediction->episode.ways, classes);
        describe_curve(to, prediction, &detail->forecast.curve);
        describe_classes(to, prediction, detail, classes, count);
        describe_confusions(to, prediction, detail, classes, count);
    }
    describe_suspects(to, prediction);
    describe_other_estimates(to, prediction);
}

static void describe_order(const writer *to, const fewcast_ranking *ranking) {
    const fewcast_prediction *best = ranking->predictions[0];
    bool is_measured = best->measured.rows > 0;
    fewcast_table table = begin_table(
        is_measured ? 6 : 5, 2,
        (const char *[]){"rank", "features", "expected", "90 % interval", "ceiling", "measured"});
    for (size_t i = 0; i < ranking->count; i++) {
        const fewcast_prediction *prediction = ranking->predictions[i];
        const fewcast_estimate *lead = &prediction->estimates[0];
        fewcast_table_cell(&table, "%zu", i + 1);
        fewcast_table_cell(&table, "%s", prediction->name);
        percent_cell(&table, lead->accuracy);
        if (isnan(lead->low))
            fewcast_table_cell(&table, "-");
        else
            fewcast_table_cell(&table, "%.1f to %.1f %%", 100 * lead->low, 100 * lead->high);
        percent_cell(&table, fewcast_prediction_accuracy_at(prediction, INFINITY));
        if (is_measured) percent_cell(&table, fewcast_prediction_measured(prediction));
    }
    finish_table(to, &table);
    if (ranking->predictions[1]->estimates[0].accuracy >= best->estimates[0].low)
        say(to, "The second lies within the interval of the first, so their order is not settled.");
    if (ranking->caveat) say(to, "Note: %s.", ranking->caveat);
    if (to->is_html) fewcast_draw_ranking(ranking, to->out);
}

void fewcast_describe_ranking(const fewcast_ranking *ranking, bool as_html, fewcast_text *out) {
    const fewcast_prediction *best = ranking->predictions[0];
    writer top = {out, as_html, 2};
    if (as_html) {
        char title[256];
        (void)snprintf(title, sizeof title, "Expected accuracy: %s",
                       ranking->count > 1 ? "a ranking" : best->name);
        fewcast_html_begin(out, title);
    }
    if (ranking->count == 1)
        describe_prediction(&top, best);
    else
        describe_order(&top, ranking);
    for (size_t i = 0; ranking->count > 1 && i < ranking->count; i++) {
        heading(&top, ranking->predictions[i]->name);
        if (as_html)
            describe_prediction(&(writer){out, true, 3}, ranking->predictions[i]);
        else
            describe_summary(&top, ranking->predictions[i]);
    }
    if (as_html) fewcast_html_end(out);
}
