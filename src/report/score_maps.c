/* MAPE as heat maps of ways by shots. With one number of ways, the rows are the estimators. */
#include <stdlib.h>

#include "base/memory.h"
#include "report/draw/html.h"
#include "report/draw/scale.h"
#include "report/scores.h"

typedef struct maps {
    const fewcast_summary *summary;
    fewcast_heat_map map;
    double *values; /* estimators x ways x shots */
} maps;

static void draw_bank(fewcast_document *document, maps *m, size_t bank) {
    const fewcast_summary *summary = m->summary;
    const fewcast_label name = fewcast_view_subject(summary->view, bank);
    const char *bank_name = name.text;
    size_t cells = summary->ways.count * summary->shots.count;
    fewcast_extent extent = {0, 0};
    for (size_t i = 0; i < summary->view->estimator_count * cells; i++) {
        const fewcast_group *group = fewcast_summary_group(
            summary, bank, i % cells / summary->shots.count, i % summary->shots.count);
        m->values[i] = fewcast_metric_mape(summary, group, i / cells).value;
        fewcast_extent_add(&extent, m->values[i]);
    }
    bool one_map = summary->ways.count == 1;
    for (size_t e = 0; e < (one_map ? 1 : summary->view->estimator_count); e++) {
        fewcast_label subject =
            one_map ? fewcast_label_of("%s-way", summary->ways.items[0].name)
                    : fewcast_label_of("%s", fewcast_view_estimator(summary->view, e));
        fewcast_label title = fewcast_label_of("MAPE, %s: %s", subject.text, bank_name);
        fewcast_heat_map map = m->map;
        map.title = title.text;
        map.values = m->values + e * cells;
        map.high = extent.high;
        fewcast_text svg = {0};
        fewcast_svg_heat_map(&map, &svg);
        fewcast_document_figure(document, &svg, "heat-map-%s-%s", bank_name, subject.text);
    }
    if (!one_map && summary->view->estimator_count > 1) fewcast_html_charts_break(&document->body);
}

static void draw_maps(fewcast_document *document, maps *m, const char **names) {
    const fewcast_summary *summary = m->summary;
    bool by_ways = summary->ways.count > 1;
    size_t columns = summary->shots.count;
    size_t rows = by_ways ? summary->ways.count : summary->view->estimator_count;
    for (size_t s = 0; s < columns; s++)
        names[s] = summary->shots.items[s].name;
    for (size_t r = 0; r < rows; r++)
        names[columns + r] =
            by_ways ? summary->ways.items[r].name : fewcast_view_estimator(summary->view, r);
    m->map = (fewcast_heat_map){
        .row_label = by_ways ? "Ways, n" : "Estimator",
        .column_label = fewcast_shapes_differ(summary->view->result) ? "Mean shots per class"
                                                                     : "Shots per class, k",
        .value_label = "MAPE (%)",
        .rows = rows,
        .columns = columns,
        .row_names = names + columns,
        .column_names = names,
        .decimals = 1,
    };
    fewcast_document_section(document, by_ways ? "Ways × shots" : "Estimators × shots");
    fewcast_html_paragraph(&document->body, "Lighter is better, and white has no value. %s",
                           by_ways ? "The maps of a bank share their colours."
                                   : "With several numbers of ways, each estimator gets a heat map "
                                     "of ways × shots here.");
    fewcast_document_figures_begin(document);
    for (size_t bank = 0; bank < summary->view->bank_count; bank++)
        draw_bank(document, m, bank);
    fewcast_document_figures_end(document);
}

void fewcast_draw_heat_maps(fewcast_document *document, const fewcast_summary *summary) {
    size_t cells = summary->ways.count * summary->shots.count;
    size_t estimators = summary->view->estimator_count;
    if (cells < 2) return;
    maps m = {.summary = summary, .values = fewcast_alloc(cells, estimators * sizeof(double))};
    const char **names =
        fewcast_alloc(summary->ways.count + summary->shots.count + estimators, sizeof *names);
    if (m.values && names)
        draw_maps(document, &m, names);
    else
        document->failed = true;
    free(m.values);
    free(names);
}
