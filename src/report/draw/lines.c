#include <math.h>

#include "base/memory.h"
#include "report/draw/canvas.h"
#include "report/draw/escape.h"

enum {
    LEFT = 62,
    RIGHT = FEWCAST_CHART_WIDTH - 14,
    BOTTOM = FEWCAST_PLOT_TOP + 250,
    LEGEND_LEFT = 24,
    LEGEND_TOP = BOTTOM + 56,
    LEGEND_ROW = 18,
    SAMPLE = 26, /* the stroke beside a name in the legend */
    MARKER_SPACING = 22
};

typedef struct plot {
    const fewcast_line_chart *chart;
    fewcast_scale x, y;
    fewcast_text *out;
} plot;

static bool fits(const fewcast_axis *axis, double value) {
    return isfinite(value) && (!axis->log || value > 0);
}

static bool has_point(const fewcast_line_chart *chart, const fewcast_series *series, size_t i) {
    return fits(&chart->x, series->x[i]) && fits(&chart->y, series->y[i]);
}

static bool has_band(const fewcast_line_chart *chart, const fewcast_series *series, size_t i) {
    return has_point(chart, series, i) && series->low && series->high && isfinite(series->low[i]) &&
           isfinite(series->high[i]);
}

static void find_extents(const fewcast_line_chart *chart, fewcast_extent *x, fewcast_extent *y) {
    fewcast_extent bands = fewcast_extent_empty();
    for (size_t s = 0; s < chart->series_count; s++) {
        const fewcast_series *series = &chart->series[s];
        for (size_t i = 0; i < series->count; i++) {
            if (!has_point(chart, series, i)) continue;
            fewcast_extent_add(x, series->x[i]);
            fewcast_extent_add(y, series->y[i]);
            if (!has_band(chart, series, i)) continue;
            if (fits(&chart->y, series->low[i])) fewcast_extent_add(&bands, series->low[i]);
            if (fits(&chart->y, series->high[i])) fewcast_extent_add(&bands, series->high[i]);
        }
    }
    /* What cannot be negative keeps its axis from 0, however wide its bands. */
    fewcast_extent_add(y, chart->y.with_zero && y->low >= 0 ? fmax(bands.low, 0) : bands.low);
    fewcast_extent_add(y, bands.high);
    for (size_t r = 0; r < chart->rule_count; r++) {
        const fewcast_rule *rule = &chart->rules[r];
        if (fits(rule->vertical ? &chart->x : &chart->y, rule->at))
            fewcast_extent_add(rule->vertical ? x : y, rule->at);
    }
}

static void add_point(const plot *p, char command, double x, double y) {
    fewcast_text_printf(p->out, "%c%.1f %.1f", command, fewcast_scale_pixel(&p->x, x),
                        fewcast_scale_pixel(&p->y, y));
}

/* One outline for each run of points. A lone point's is a whisker, which only a stroke shows. */
static void draw_band(const plot *p, const fewcast_series *series) {
    unsigned colour = fewcast_series_colour(series->style);
    for (size_t first = 0; first < series->count; first++) {
        size_t end = first;
        while (end < series->count && has_band(p->chart, series, end))
            end++;
        if (end == first) continue;
        fewcast_text_printf(p->out, "<path d=\"");
        for (size_t i = first; i < end; i++)
            add_point(p, i == first ? 'M' : 'L', series->x[i], series->high[i]);
        for (size_t i = end; i-- > first;)
            add_point(p, 'L', series->x[i], series->low[i]);
        if (end == first + 1)
            fewcast_text_printf(p->out, "\" stroke=\"#%06x\"/>\n", colour);
        else
            fewcast_text_printf(p->out, "z\" fill=\"#%06x\" fill-opacity=\"0.18\"/>\n", colour);
        first = end;
    }
}

/* Ends a path's data and gives it the series' stroke. */
static void end_stroke(fewcast_text *out, const fewcast_series *series) {
    static const char *const dashes[] = {"none", "7 3", "2 2", "8 3 2 3"};
    fewcast_text_printf(
        out, "\" fill=\"none\" stroke=\"#%06x\" stroke-width=\"%s\" stroke-dasharray=\"%s\"/>\n",
        series->is_theory ? 0 : fewcast_series_colour(series->style),
        series->is_theory ? "1.2" : "1.8",
        series->is_theory ? "5 4" : dashes[series->style / 8 % 4]);
}

static void add_marker(fewcast_text *out, size_t style, double x, double y) {
    static const char *const shapes[] = {"m-3.4 0a3.4 3.4 0 1 0 6.8 0a3.4 3.4 0 1 0-6.8 0z",
                                         "m-3-3h6v6h-6z", "m0-4.5l4 7.3h-8z",
                                         "m0-4.4l4.4 4.4l-4.4 4.4l-4.4-4.4z", "m0 4.5l4-7.3h-8z"};
    fewcast_text_printf(out, "M%.1f %.1f%s", x, y, shapes[style % 5]);
}

static void draw_markers(const plot *p, const fewcast_series *series) {
    double last = -INFINITY;
    fewcast_text_printf(p->out, "<path fill=\"#%06x\" d=\"", fewcast_series_colour(series->style));
    for (size_t i = 0; i < series->count; i++) {
        if (!has_point(p->chart, series, i)) continue;
        double x = fewcast_scale_pixel(&p->x, series->x[i]);
        bool follows_gap = i == 0 || !has_point(p->chart, series, i - 1);
        if (x - last < MARKER_SPACING && !follows_gap) continue;
        add_marker(p->out, series->style, x, fewcast_scale_pixel(&p->y, series->y[i]));
        last = x;
    }
    fewcast_text_printf(p->out, "\"/>\n");
}

static void draw_series(const plot *p, const fewcast_series *series) {
    bool joined = false;
    fewcast_text_printf(p->out, "<path d=\"");
    for (size_t i = 0; i < series->count; i++) {
        bool present = has_point(p->chart, series, i);
        if (present) add_point(p, joined ? 'L' : 'M', series->x[i], series->y[i]);
        joined = present;
    }
    end_stroke(p->out, series);
    if (!series->is_theory) draw_markers(p, series);
}

static const char *rule_stroke(size_t rule) {
    return rule % 2 == 0 ? "stroke=\"#444\" stroke-dasharray=\"2 3\""
                         : "stroke=\"#444\" stroke-dasharray=\"9 4\"";
}

static bool has_rule(const fewcast_line_chart *chart, size_t r) {
    return fits(chart->rules[r].vertical ? &chart->x : &chart->y, chart->rules[r].at);
}

static void draw_rule(const plot *p, size_t r) {
    const fewcast_rule *rule = &p->chart->rules[r];
    double at = fewcast_scale_pixel(rule->vertical ? &p->x : &p->y, rule->at);
    if (rule->vertical)
        fewcast_canvas_line(p->out, at, FEWCAST_PLOT_TOP, at, BOTTOM, rule_stroke(r));
    else
        fewcast_canvas_line(p->out, LEFT, at, RIGHT, at, rule_stroke(r));
}

/* The legend's entries are the series, then the rules; NULL where one has no place in it. */
static const char *entry_name(const fewcast_line_chart *chart, size_t entry) {
    if (entry < chart->series_count) return chart->series[entry].name;
    size_t r = entry - chart->series_count;
    return has_rule(chart, r) ? chart->rules[r].label : NULL;
}

typedef struct legend {
    size_t columns, rows;
    double left, column_width;
} legend;

static legend lay_out_legend(const fewcast_line_chart *chart) {
    size_t names = 0;
    size_t longest = 0;
    for (size_t entry = 0; entry < chart->series_count + chart->rule_count; entry++) {
        if (!entry_name(chart, entry)) continue;
        names++;
        longest = fewcast_max(longest, fewcast_text_columns(entry_name(chart, entry)));
    }
    size_t room = FEWCAST_CHART_WIDTH - LEGEND_LEFT;
    size_t width = fewcast_min(room, SAMPLE + 12 + longest * FEWCAST_CHARACTER_WIDTH);
    size_t columns = fewcast_max(1, fewcast_min(names, room / width));
    return (legend){columns, (names + columns - 1) / columns,
                    LEGEND_LEFT + (double)(room - columns * width) / 2, (double)width};
}

static void draw_sample(const plot *p, size_t entry, double x, double y) {
    if (entry >= p->chart->series_count) {
        fewcast_canvas_line(p->out, x, y, x + SAMPLE, y,
                            rule_stroke(entry - p->chart->series_count));
        return;
    }
    const fewcast_series *series = &p->chart->series[entry];
    fewcast_text_printf(p->out, "<path d=\"M%.1f %.1fh%d", x, y, SAMPLE);
    end_stroke(p->out, series);
    if (series->is_theory) return;
    fewcast_text_printf(p->out, "<path fill=\"#%06x\" d=\"", fewcast_series_colour(series->style));
    add_marker(p->out, series->style, x + SAMPLE / 2.0, y);
    fewcast_text_printf(p->out, "\"/>\n");
}

static void draw_legend(const plot *p, legend layout) {
    size_t place = 0;
    for (size_t entry = 0; entry < p->chart->series_count + p->chart->rule_count; entry++) {
        const char *name = entry_name(p->chart, entry);
        if (!name) continue;
        size_t row = place / layout.columns;
        double x = layout.left + (double)(place++ % layout.columns) * layout.column_width;
        double y = LEGEND_TOP + (double)row * LEGEND_ROW;
        draw_sample(p, entry, x, y - 4);
        fewcast_canvas_text(p->out, x + SAMPLE + 5, y, "start", layout.column_width - SAMPLE - 5,
                            name);
    }
}

void fewcast_svg_lines(const fewcast_line_chart *chart, fewcast_text *out) {
    fewcast_extent x = fewcast_extent_empty();
    fewcast_extent y = fewcast_extent_empty();
    find_extents(chart, &x, &y);
    plot p = {chart, fewcast_scale_of(&chart->x, x, LEFT, RIGHT),
              fewcast_scale_of(&chart->y, y, BOTTOM, FEWCAST_PLOT_TOP), out};
    legend layout = lay_out_legend(chart);
    if (x.low > x.high) p.x.tick_count = p.y.tick_count = 0;

    fewcast_canvas_begin(out, FEWCAST_CHART_WIDTH,
                         LEGEND_TOP - 8 + (double)layout.rows * LEGEND_ROW, chart->title);
    fewcast_canvas_x_axis(out, &p.x, FEWCAST_PLOT_TOP, BOTTOM, chart->x.label);
    fewcast_canvas_y_axis(out, &p.y, LEFT, RIGHT, chart->y.label);
    for (size_t s = 0; s < chart->series_count; s++)
        draw_band(&p, &chart->series[s]);
    /* The first series matters most, so it lies on top of all but the theory. */
    for (size_t s = chart->series_count; s-- > 0;)
        if (!chart->series[s].is_theory) draw_series(&p, &chart->series[s]);
    for (size_t s = 0; s < chart->series_count; s++)
        if (chart->series[s].is_theory) draw_series(&p, &chart->series[s]);
    for (size_t r = 0; r < chart->rule_count; r++)
        if (has_rule(chart, r)) draw_rule(&p, r);
    if (x.low > x.high)
        fewcast_canvas_text(out, (LEFT + RIGHT) / 2.0, (FEWCAST_PLOT_TOP + BOTTOM) / 2.0, "middle",
                            RIGHT - LEFT, "No value to draw");
    draw_legend(&p, layout);
    fewcast_canvas_end(out);
}
