#include <math.h>
#include <stdio.h>

#include "base/memory.h"
#include "report/draw/canvas.h"
#include "report/draw/escape.h"

enum { LONGEST_NAME = 24, RAMP_ROOM = 78, LINE = 14, SHADES = 48 };

typedef struct grid {
    const fewcast_heat_map *map;
    double left, right, bottom, cell_width, cell_height;
    double column_name_width;
    bool slanted; /* the columns' names are words, too wide to stand side by side */
    fewcast_scale colours;
} grid;

static double widest(const char *const *names, size_t count) {
    size_t longest = 1;
    for (size_t i = 0; i < count; i++)
        longest = fewcast_max(longest, fewcast_text_columns(names[i]));
    return (double)(fewcast_min(longest, LONGEST_NAME) * FEWCAST_CHARACTER_WIDTH);
}

static grid lay_out(const fewcast_heat_map *map) {
    double rows = (double)fewcast_max(map->rows, 1);
    double columns = (double)fewcast_max(map->columns, 1);
    grid g = {.map = map, .left = 32 + widest(map->row_names, map->rows)};
    g.right = fmax(FEWCAST_CHART_WIDTH - RAMP_ROOM, g.left + fmin(columns * 32, 280));
    g.cell_width = (g.right - g.left) / columns;
    g.cell_height = fmax(fmin(30, 420 / rows), 130 / rows);
    g.bottom = FEWCAST_PLOT_TOP + rows * g.cell_height;
    g.column_name_width = widest(map->column_names, map->columns);
    g.slanted = g.column_name_width > fmax(g.cell_width, 4 * FEWCAST_CHARACTER_WIDTH);

    fewcast_extent extent = fewcast_extent_empty();
    for (size_t i = 0; i < map->rows * map->columns; i++)
        fewcast_extent_add(&extent, map->values[i]);
    fewcast_axis axis = {.low = map->low, .high = map->high};
    g.colours = fewcast_scale_of(&axis, extent, g.bottom, FEWCAST_PLOT_TOP);
    return g;
}

static double share_of(const grid *g, double value) {
    return fmin(fmax((value - g->colours.low) / (g->colours.high - g->colours.low), 0), 1);
}

/* One path a shade, in units of cells, keeps a large map small. */
static void draw_cells(const grid *g, fewcast_text *out) {
    const fewcast_heat_map *map = g->map;
    fewcast_text_printf(
        out,
        "<g transform=\"translate(%.1f %d) scale(%.4f %.4f)\" shape-rendering=\"crispEdges\">\n",
        g->left, FEWCAST_PLOT_TOP, g->cell_width, g->cell_height);
    for (long shade = 0; shade <= SHADES; shade++) {
        bool open = false;
        for (size_t i = 0; i < map->rows * map->columns; i++) {
            if (!isfinite(map->values[i]) || lround(share_of(g, map->values[i]) * SHADES) != shade)
                continue;
            if (!open)
                fewcast_text_printf(out, "<path fill=\"#%06x\" d=\"",
                                    fewcast_ramp_colour((double)shade / SHADES));
            open = true;
            fewcast_text_printf(out, "M%zu %zuh1v1h-1z", i % map->columns, i / map->columns);
        }
        if (open) fewcast_text_printf(out, "\"/>\n");
    }
    fewcast_text_printf(out, "</g>\n");
}

static bool numbers_fit(const grid *g) {
    double largest = fmax(fabs(g->colours.low), fabs(g->colours.high));
    int length = snprintf(NULL, 0, "%.*f", g->map->decimals, largest);
    return g->cell_height >= LINE && g->cell_width >= 6 * length + 2;
}

static void draw_numbers(const grid *g, fewcast_text *out) {
    const fewcast_heat_map *map = g->map;
    fewcast_text_printf(out, "<g font-size=\"11\" text-anchor=\"middle\">\n");
    for (size_t row = 0; row < map->rows; row++)
        for (size_t column = 0; column < map->columns; column++) {
            double value = map->values[row * map->columns + column];
            if (!isfinite(value)) continue;
            fewcast_text_printf(out, "<text x=\"%.0f\" y=\"%.0f\"%s>%.*f</text>",
                                g->left + ((double)column + 0.5) * g->cell_width,
                                FEWCAST_PLOT_TOP + ((double)row + 0.5) * g->cell_height + 4,
                                share_of(g, value) > 0.6 ? " fill=\"#fff\"" : "", map->decimals,
                                value);
        }
    fewcast_text_printf(out, "</g>\n");
}

static void draw_names(const grid *g, fewcast_text *out) {
    const fewcast_heat_map *map = g->map;
    size_t stride = (size_t)ceil(LINE / g->cell_height);
    for (size_t row = 0; row < map->rows; row += stride)
        fewcast_canvas_text(out, g->left - 6,
                            FEWCAST_PLOT_TOP + ((double)row + 0.5) * g->cell_height + 4, "end",
                            g->left - 30, map->row_names[row]);
    stride = (size_t)ceil((g->slanted ? LINE + 3 : g->column_name_width + 4) / g->cell_width);
    if (!g->slanted && g->column_name_width <= g->cell_width - 2) stride = 1;
    for (size_t column = 0; column < map->columns; column += stride) {
        double x = g->left + ((double)column + 0.5) * g->cell_width;
        if (g->slanted)
            fewcast_text_printf(out, "<g transform=\"rotate(-55 %.1f %.1f)\">", x, g->bottom + 10);
        fewcast_canvas_text(out, x, g->bottom + 15, g->slanted ? "end" : "middle",
                            g->column_name_width, map->column_names[column]);
        if (g->slanted) fewcast_text_printf(out, "</g>\n");
    }
}

void fewcast_svg_heat_map(const fewcast_heat_map *map, fewcast_text *out) {
    grid g = lay_out(map);
    double label_y = g.bottom + (g.slanted ? 28 + 0.8 * g.column_name_width : 34);
    fewcast_canvas_begin(out, g.right + RAMP_ROOM, label_y + 10, map->title);
    draw_cells(&g, out);
    if (numbers_fit(&g)) draw_numbers(&g, out);
    draw_names(&g, out);
    fewcast_canvas_text(out, (g.left + g.right) / 2, label_y, "middle", g.right, map->column_label);
    fewcast_canvas_upright_text(out, 14, (FEWCAST_PLOT_TOP + g.bottom) / 2, g.bottom,
                                map->row_label);
    fewcast_canvas_ramp(out, g.right + 10, &g.colours, 0, map->value_label);
    fewcast_canvas_end(out);
}
