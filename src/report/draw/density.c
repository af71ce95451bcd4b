#include <math.h>

#include "report/draw/canvas.h"

enum { LEFT = 50, TOP = FEWCAST_PLOT_TOP + 12, SIDE = 226, WIDTH = 350, SHADES = 16 };

/* Shades follow the logarithm of the count. A lone episode must still show on white, so the
 * colours' range starts below 1. */
static const double PALEST_COUNT = 0.4;

static void draw_bins(const fewcast_density *density, double most, fewcast_text *out) {
    size_t bins = density->bins;
    double size = SIDE / (double)bins;
    double per_shade = log(most / PALEST_COUNT) / SHADES;
    fewcast_text_printf(
        out, "<g transform=\"translate(%d %d) scale(%.4f %.4f)\" shape-rendering=\"crispEdges\">\n",
        LEFT, TOP + SIDE, size, -size);
    for (int shade = 0; shade < SHADES; shade++) {
        double from = PALEST_COUNT * exp(per_shade * shade);
        double to = shade + 1 < SHADES ? PALEST_COUNT * exp(per_shade * (shade + 1)) : INFINITY;
        bool open = false;
        for (size_t i = 0; i < bins * bins; i++) {
            double count = (double)density->counts[i];
            if (count < from || count >= to) continue;
            if (!open)
                fewcast_text_printf(out, "<path fill=\"#%06x\" d=\"",
                                    fewcast_ramp_colour((shade + 0.5) / SHADES));
            open = true;
            fewcast_text_printf(out, "M%zu %zuh1v1h-1z", i % bins, i / bins);
        }
        if (open) fewcast_text_printf(out, "\"/>\n");
    }
    fewcast_text_printf(out, "</g>\n");
}

static fewcast_scale count_scale(double most) {
    fewcast_axis axis = {.log = true, .whole = true, .low = PALEST_COUNT, .high = most};
    fewcast_scale scale = fewcast_scale_of(&axis, fewcast_extent_empty(), TOP + SIDE, TOP);
    size_t kept = 0;
    for (size_t i = 0; i < scale.tick_count; i++)
        if (scale.ticks[i] >= 1) scale.ticks[kept++] = scale.ticks[i];
    scale.tick_count = kept;
    return scale;
}

void fewcast_svg_density(const fewcast_density *density, fewcast_text *out) {
    double most = 3;
    for (size_t i = 0; i < density->bins * density->bins; i++)
        most = fmax(most, (double)density->counts[i]);
    fewcast_axis axis = {.low = density->low, .high = density->high};
    fewcast_scale x = fewcast_scale_of(&axis, fewcast_extent_empty(), LEFT, LEFT + SIDE);
    fewcast_scale y = fewcast_scale_of(&axis, fewcast_extent_empty(), TOP + SIDE, TOP);
    fewcast_scale counts = count_scale(most);

    fewcast_canvas_begin(out, WIDTH, TOP + SIDE + 44, density->title);
    fewcast_canvas_text(out, WIDTH / 2.0, FEWCAST_PLOT_TOP + 1, "middle", WIDTH + 40,
                        density->note);
    fewcast_canvas_x_axis(out, &x, TOP, TOP + SIDE, density->x_label);
    fewcast_canvas_y_axis(out, &y, LEFT, LEFT + SIDE, density->y_label);
    draw_bins(density, most, out);
    fewcast_canvas_line(out, LEFT, TOP + SIDE, LEFT + SIDE, TOP,
                        "stroke=\"#d55e00\" stroke-width=\"1.3\" stroke-dasharray=\"5 3\"");
    fewcast_canvas_ramp(out, LEFT + SIDE + 8, &counts, density->count_label);
    fewcast_canvas_end(out);
}
