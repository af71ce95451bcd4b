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

static void add_row(fewcast_table *table, const fewcast_summary *summary,
                    const fewcast_group *group, const char *ways, const char *shots) {
    size_t estimators = summary->view->estimator_count;
    fewcast_table_cell(table, "%s", ways);
    fewcast_table_cell(table, "%s", shots);
    if (fewcast_shapes_differ(summary->view->result))
        fewcast_table_cell(table, "%" PRIu64, group->episodes);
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

/* False when rows were left out to keep within `most_rows`. */
static bool add_rows(fewcast_table *table, const fewcast_summary *summary, size_t bank,
                     size_t most_rows) {
    size_t ways = summary->ways.count;
    size_t shots = summary->shots.count;
    bool whole = most_rows == 0 || ways * shots <= most_rows;
    size_t most_ways = whole ? ways : fewcast_min(ways, fewcast_max(5, most_rows / shots));
    size_t most_shots = whole ? shots : most_rows / most_ways;
    for (size_t w = 0; w < ways; w++)
        for (size_t s = 0; s < shots; s++) {
            const fewcast_group *group = fewcast_summary_group(summary, bank, w, s);
            if (group->episodes > 0 && fewcast_is_spread_pick(w, ways, most_ways) &&
                fewcast_is_spread_pick(s, shots, most_shots))
                add_row(table, summary, group, summary->ways.items[w].name,
                        summary->shots.items[s].name);
        }
    const fewcast_group *total = fewcast_summary_total(summary, bank);
    if (total) add_row(table, summary, total, "all", "all");
    return whole;
}

static bool write_bank(fewcast_document *document, const fewcast_summary *summary, size_t bank) {
    const fewcast_view *view = summary->view;
    bool mixed = fewcast_shapes_differ(view->result);
    fewcast_table table = {.columns = 3 + (size_t)mixed + view->estimator_count,
                           .label_columns = 2};
    fewcast_table_cell(&table, "ways");
    fewcast_table_cell(&table, mixed ? "mean shots" : "shots");
    if (mixed) fewcast_table_cell(&table, "episodes");
    fewcast_table_cell(&table, "true accuracy %%");
    for (size_t e = 0; e < view->estimator_count; e++)
        fewcast_table_cell(&table, "%s", fewcast_view_estimator(view, e));
    bool whole = add_rows(&table, summary, bank, mixed ? 0 : document->most_rows);
    fewcast_label caption = fewcast_label_of(
        "%s: %s over %" PRIu64 " episode%s", fewcast_view_bank(view, bank),
        view->estimator_count > 0 ? "MAPE in per cent" : "true accuracy",
        mixed ? fewcast_summary_total(summary, bank)->episodes : view->result->episodes,
        view->result->episodes == 1 ? "" : "s");
    fewcast_document_table(document, caption.text, &table);
    return whole;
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

static void write_left_out(fewcast_document *document, const fewcast_summary *summary) {
    fewcast_text counts = {0};
    for (size_t e = 0; e < summary->view->estimator_count; e++)
        if (left_out(summary, e) > 0)
            fewcast_text_printf(&counts, "%s%s %" PRIu64, counts.length > 0 ? ", " : "",
                                fewcast_view_estimator(summary->view, e), left_out(summary, e));
    document->failed |= counts.failed;
    if (counts.length > 0)
        fewcast_document_say(document,
                             "Tasks left out for want of a prediction, as at one shot, or for a "
                             "true accuracy of 0: %s.",
                             counts.data);
    fewcast_text_free(&counts);
}

void fewcast_write_mape_tables(fewcast_document *document, const fewcast_summary *summary) {
    const fewcast_view *view = summary->view;
    bool whole = true;
    for (size_t bank = 0; bank < view->bank_count; bank++)
        whole &= write_bank(document, summary, bank);
    if (view->estimator_count > 0)
        fewcast_document_say(document, "%s± is a 95 %% interval%s.",
                             view->estimator_count > 1 ? "The lowest of a row is marked. " : "",
                             view->result->disjoint
                                 ? " by Student's t, as episodes share no rows"
                                 : " for the draw of episodes from this bank only");
    write_left_out(document, summary);
    if (!whole)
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
