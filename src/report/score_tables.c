#include <inttypes.h>
#include <math.h>

#include "base/memory.h"
#include "report/draw/html.h"
#include "report/scores.h"

void fewcast_mean_cell(fewcast_table *table, fewcast_mean mean, int decimals) {
    if (isnan(mean.value))
        fewcast_table_cell(table, "n/a");
    else if (isnan(mean.ci95))
        fewcast_table_cell(table, "%.*f", decimals, mean.value);
    else
        fewcast_table_cell(table, "%.*f ± %.*f", decimals, mean.value, decimals, mean.ci95);
}

/* One bank's table. Its columns are the estimators of the one summary, or else the classifiers of
 * all, which have the same episodes. */
typedef struct bank_table {
    fewcast_table table;
    const fewcast_summary *summaries;
    size_t classifiers, bank;
} bank_table;

static void add_errors(fewcast_table *table, const fewcast_summary *summary,
                       const fewcast_group *group) {
    size_t estimators = summary->view->estimator_count;
    fewcast_mean_cell(table, (fewcast_mean){fewcast_metric_truth(summary, group, 0).value, NAN}, 1);
    double lowest = INFINITY;
    for (size_t e = 0; e < estimators; e++)
        lowest = fmin(lowest, fewcast_metric_mape(summary, group, e).value);
    for (size_t e = 0; e < estimators; e++) {
        fewcast_mean mape = fewcast_metric_mape(summary, group, e);
        fewcast_mean_cell(table, mape, 2);
        if (estimators > 1 && mape.value == lowest) fewcast_table_stress(table);
    }
}

static fewcast_mean accuracy_of(const bank_table *t, size_t classifier,
                                const fewcast_group *first) {
    const fewcast_summary *summary = &t->summaries[classifier];
    return fewcast_metric_truth(summary, &summary->groups[first - t->summaries->groups], 0);
}

static void add_accuracies(bank_table *t, const fewcast_group *group) {
    double highest = 0;
    for (size_t k = 0; k < t->classifiers; k++)
        highest = fmax(highest, accuracy_of(t, k, group).value);
    for (size_t k = 0; k < t->classifiers; k++) {
        fewcast_mean accuracy = accuracy_of(t, k, group);
        fewcast_mean_cell(&t->table, accuracy, 2);
        if (t->classifiers > 1 && accuracy.value == highest) fewcast_table_stress(&t->table);
    }
}

/* `group` is the first summary's. */
static void add_row(bank_table *t, const fewcast_group *group, const char *ways,
                    const char *shots) {
    fewcast_table_cell(&t->table, "%s", ways);
    fewcast_table_cell(&t->table, "%s", shots);
    if (fewcast_shapes_differ(t->summaries->view->result))
        fewcast_table_cell(&t->table, "%" PRIu64, group->episodes);
    if (t->classifiers > 0)
        add_accuracies(t, group);
    else
        add_errors(&t->table, t->summaries, group);
}

static bool shows_all_rows(const fewcast_document *document, const fewcast_summary *summary) {
    return document->most_rows == 0 || fewcast_shapes_differ(summary->view->result) ||
           summary->ways.count * summary->shots.count <= document->most_rows;
}

static void add_rows(bank_table *t, const fewcast_document *document) {
    const fewcast_summary *summary = t->summaries;
    size_t ways = summary->ways.count;
    size_t shots = summary->shots.count;
    size_t most_rows = document->most_rows;
    bool whole = shows_all_rows(document, summary);
    size_t most_ways = whole ? ways : fewcast_min(ways, fewcast_max(5, most_rows / shots));
    size_t most_shots = whole ? shots : most_rows / most_ways;
    for (size_t w = 0; w < ways; w++)
        for (size_t s = 0; s < shots; s++) {
            const fewcast_group *group = fewcast_summary_group(summary, t->bank, w, s);
            if (group->episodes > 0 && fewcast_is_spread_pick(w, ways, most_ways) &&
                fewcast_is_spread_pick(s, shots, most_shots))
                add_row(t, group, summary->ways.items[w].name, summary->shots.items[s].name);
        }
    const fewcast_group *total = fewcast_summary_total(summary, t->bank);
    if (total) add_row(t, total, "all", "all");
}

static void write_bank(fewcast_document *document, bank_table t) {
    const fewcast_view *view = t.summaries->view;
    bool mixed = fewcast_shapes_differ(view->result);
    size_t values = t.classifiers > 0 ? t.classifiers : 1 + view->estimator_count;
    t.table = (fewcast_table){.columns = 2 + (size_t)mixed + values, .label_columns = 2};
    fewcast_table_cell(&t.table, "ways");
    fewcast_table_cell(&t.table, mixed ? "mean shots" : "shots");
    if (mixed) fewcast_table_cell(&t.table, "episodes");
    for (size_t i = 0; i < values; i++)
        fewcast_table_cell(&t.table, "%s",
                           t.classifiers > 0 ? fewcast_view_classifier(t.summaries[i].view)
                           : i > 0           ? fewcast_view_estimator(view, i - 1)
                                             : "true accuracy %");
    add_rows(&t, document);
    fewcast_label caption = fewcast_label_of(
        "%s: %s in per cent over %" PRIu64 " episode%s",
        t.classifiers > 0 ? fewcast_view_bank(view, t.bank)
                          : fewcast_view_subject(view, t.bank).text,
        t.classifiers > 0 ? "true accuracy" : "MAPE",
        mixed ? fewcast_summary_total(t.summaries, t.bank)->episodes : view->result->episodes,
        view->result->episodes == 1 ? "" : "s");
    fewcast_document_table(document, caption.text, &t.table);
}

void fewcast_write_accuracy_tables(fewcast_document *document, const fewcast_summary *summaries,
                                   size_t count) {
    for (size_t bank = 0; bank < summaries->view->bank_count; bank++)
        write_bank(document, (bank_table){.summaries = summaries, count, bank});
}

void fewcast_write_mape_tables(fewcast_document *document, const fewcast_summary *summary) {
    size_t classifiers = summary->view->estimator_count == 0;
    for (size_t bank = 0; bank < summary->view->bank_count; bank++)
        write_bank(document, (bank_table){.summaries = summary, classifiers, bank});
}

static uint64_t left_out(const fewcast_summary *summary, size_t estimator) {
    uint64_t count = 0;
    for (size_t bank = 0; bank < summary->view->bank_count; bank++)
        for (size_t w = 0; w < summary->ways.count; w++)
            for (size_t s = 0; s < summary->shots.count; s++) {
                const fewcast_group *group = fewcast_summary_group(summary, bank, w, s);
                count += group->episodes - group->outcomes[estimator].errors.error.count;
            }
    return count;
}

/* Whether every classifier that has the summary's estimator leaves out as many tasks. `*first`
 * tells whether no earlier one has it. */
static bool left_out_alike(const fewcast_summary *summaries, size_t count,
                           const fewcast_summary *own, size_t estimator, bool *first) {
    bool alike = true;
    *first = true;
    for (const fewcast_summary *other = summaries; other < summaries + count; other++)
        for (size_t e = 0; e < other->view->estimator_count; e++) {
            if (other->view->estimators[e] != own->view->estimators[estimator]) continue;
            alike &= left_out(other, e) == left_out(own, estimator);
            *first &= other >= own;
        }
    return alike;
}

static void write_left_out(fewcast_document *document, const fewcast_summary *summaries,
                           size_t count) {
    fewcast_text counts = {0};
    for (const fewcast_summary *summary = summaries; summary < summaries + count; summary++)
        for (size_t e = 0; e < summary->view->estimator_count; e++) {
            bool first = true;
            bool alike = left_out_alike(summaries, count, summary, e, &first);
            if (left_out(summary, e) == 0 || (alike && !first)) continue;
            fewcast_text_printf(&counts, "%s%s %" PRIu64, counts.length > 0 ? ", " : "",
                                fewcast_view_estimator(summary->view, e), left_out(summary, e));
            if (!alike)
                fewcast_text_printf(&counts, " (%s)", fewcast_view_classifier(summary->view));
        }
    document->failed |= counts.failed;
    if (counts.length > 0)
        fewcast_document_say(document,
                             "Tasks left out for want of a prediction, as at one shot, or for a "
                             "true accuracy of 0: %s.",
                             counts.data);
    fewcast_text_free(&counts);
}

void fewcast_write_table_notes(fewcast_document *document, const fewcast_summary *summaries,
                               size_t count) {
    size_t estimators = 0;
    for (size_t k = 0; k < count; k++)
        estimators = fewcast_max(estimators, summaries[k].view->estimator_count);
    fewcast_document_say(document, "%s± is a 95 %% interval%s.",
                         count > 1        ? "The best of a row is marked. "
                         : estimators > 1 ? "The lowest of a row is marked. "
                                          : "",
                         summaries->view->result->disjoint
                             ? " by Student's t, as episodes share no rows"
                             : " for the draw of episodes from this bank only");
    write_left_out(document, summaries, count);
    if (!shows_all_rows(document, summaries))
        fewcast_document_say(document, "These are some of the rows: `fewcast report` shows all.");
}

/* The mean over the (ways, shots) where every estimator has a MAPE, so that they compare fairly. */
static double overall_mape(const fewcast_summary *summary, size_t bank, size_t estimator) {
    const fewcast_group *total = fewcast_summary_total(summary, bank);
    if (total) return fewcast_metric_mape(summary, total, estimator).value;
    fewcast_moments mapes = {0};
    for (size_t w = 0; w < summary->ways.count; w++)
        for (size_t s = 0; s < summary->shots.count; s++) {
            const fewcast_group *group = fewcast_summary_group(summary, bank, w, s);
            bool complete = true;
            for (size_t e = 0; e < summary->view->estimator_count; e++)
                complete &= group->outcomes[e].errors.error.count > 0;
            if (complete)
                fewcast_moments_add(&mapes, group->outcomes[estimator].errors.percent_error.mean);
        }
    return mapes.count > 0 ? mapes.mean : NAN;
}

void fewcast_write_overview(fewcast_document *document, const fewcast_summary *summary) {
    const fewcast_view *view = summary->view;
    if (view->bank_count * summary->ways.count * summary->shots.count < 2) return;
    fewcast_table table = {.columns = 1 + view->estimator_count, .label_columns = 1};
    fewcast_table_cell(&table, "bank");
    for (size_t e = 0; e < view->estimator_count; e++)
        fewcast_table_cell(&table, "%s", fewcast_view_estimator(view, e));
    for (size_t bank = 0; bank < view->bank_count; bank++) {
        fewcast_table_cell(&table, "%s", fewcast_view_bank(view, bank));
        double lowest = INFINITY;
        for (size_t e = 0; e < view->estimator_count; e++)
            lowest = fmin(lowest, overall_mape(summary, bank, e));
        for (size_t e = 0; e < view->estimator_count; e++) {
            double mape = overall_mape(summary, bank, e);
            fewcast_mean_cell(&table, (fewcast_mean){mape, NAN}, 2);
            if (view->estimator_count > 1 && mape == lowest) fewcast_table_stress(&table);
        }
    }
    fewcast_html_paragraph(
        &document->body, "MAPE in per cent, %s. Lower is better.",
        fewcast_shapes_differ(view->result)
            ? "over all episodes"
            : "averaged over the ways and shots at which every estimator predicts");
    fewcast_table_html(&table, &document->body);
    fewcast_table_free(&table);
}
