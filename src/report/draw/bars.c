#include <math.h>
#include <stdio.h>

#include "base/memory.h"
#include "report/draw/canvas.h"
#include "report/draw/escape.h"

enum { ROW = 24, BAR = 16, LONGEST_NAME = 24, VALUE_ROOM = 56 };

static bool has_whisker(const fewcast_bar_chart *chart, size_t i) {
    return chart->low && chart->high && isfinite(chart->low[i]) && isfinite(chart->high[i]);
}

static void draw_bar(const fewcast_bar_chart *chart, size_t i, const fewcast_scale *scale,
                     fewcast_text *out) {
    double y = FEWCAST_PLOT_TOP + ((double)i + 0.5) * ROW;
    char value[48] = "n/a";
    if (isfinite(chart->values[i])) {
        fewcast_text_printf(
            out, "<path d=\"M%.1f %.1fH%.1f\" stroke=\"#56b4e9\" stroke-width=\"%d\"/>\n",
            fewcast_scale_pixel(scale, 0), y, fewcast_scale_pixel(scale, chart->values[i]), BAR);
        (void)snprintf(value, sizeof value, "%.*f", chart->decimals, chart->values[i]);
    }
    if (has_whisker(chart, i))
        fewcast_text_printf(
            out, "<path d=\"M%.1f %.1fv8m0-4H%.1fm0-4v8\" stroke=\"#1a1a1a\" fill=\"none\"/>\n",
            fewcast_scale_pixel(scale, chart->low[i]), y - 4,
            fewcast_scale_pixel(scale, chart->high[i]));
    fewcast_canvas_text(out, scale->from - 6, y + 4, "end", scale->from - 10, chart->names[i]);
    fewcast_canvas_text(out, FEWCAST_CHART_WIDTH - 8, y + 4, "end", VALUE_ROOM, value);
}

void fewcast_svg_bars(const fewcast_bar_chart *chart, fewcast_text *out) {
    fewcast_extent extent = fewcast_extent_empty();
    size_t longest = 3;
    for (size_t i = 0; i < chart->count; i++) {
        longest = fewcast_max(longest, fewcast_text_columns(chart->names[i]));
        fewcast_extent_add(&extent, chart->values[i]);
        if (!has_whisker(chart, i)) continue;
        fewcast_extent_add(&extent, chart->low[i]);
        fewcast_extent_add(&extent, chart->high[i]);
    }
    fewcast_axis axis = chart->axis;
    axis.with_zero = true;
    axis.log = false;
    double left = 16 + (double)(fewcast_min(longest, LONGEST_NAME) * FEWCAST_CHARACTER_WIDTH);
    double bottom = FEWCAST_PLOT_TOP + (double)chart->count * ROW;
    fewcast_scale scale = fewcast_scale_of(&axis, extent, left, FEWCAST_CHART_WIDTH - VALUE_ROOM);
    double zero = fewcast_scale_pixel(&scale, 0);

    fewcast_canvas_begin(out, FEWCAST_CHART_WIDTH, bottom + 44, chart->title);
    fewcast_canvas_x_axis(out, &scale, FEWCAST_PLOT_TOP, bottom, axis.label);
    for (size_t i = 0; i < chart->count; i++)
        draw_bar(chart, i, &scale, out);
    fewcast_canvas_line(out, zero, FEWCAST_PLOT_TOP, zero, bottom, "stroke=\"#444\"");
    fewcast_canvas_end(out);
}
