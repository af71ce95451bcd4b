#include "report/prediction/writer.h"

#include <math.h>
#include <stdarg.h>
#include <string.h>

#include "report/draw/escape.h"
#include "report/draw/html.h"

enum { LINE_BYTES = 100 };

/* Breaks at blanks, but never between a number and its per cent sign. */
static void write_lines(fewcast_text *out, char *text) {
    while (strlen(text) > LINE_BYTES) {
        char *blank = text + LINE_BYTES;
        while (blank > text && (*blank != ' ' || blank[1] == '%'))
            blank--;
        if (blank == text) blank = strchr(text + LINE_BYTES, ' ');
        if (!blank) break;
        *blank = '\0';
        fewcast_escape_terminal(out, text);
        fewcast_text_printf(out, "\n");
        text = blank + 1;
    }
    fewcast_escape_terminal(out, text);
    fewcast_text_printf(out, "\n");
}

void fewcast_say(const fewcast_writer *to, const char *format, ...) {
    fewcast_text paragraph = {0};
    va_list arguments;
    va_start(arguments, format);
    fewcast_text_vprintf(&paragraph, format, arguments);
    va_end(arguments);
    if (paragraph.failed)
        to->out->failed = true;
    else if (to->is_html)
        fewcast_html_paragraph(to->out, "%s", paragraph.data);
    else
        write_lines(to->out, paragraph.data);
    fewcast_text_free(&paragraph);
}

void fewcast_say_heading(const fewcast_writer *to, const char *title) {
    if (to->is_html) {
        fewcast_html_heading(to->out, to->level, NULL, title);
        return;
    }
    fewcast_text_printf(to->out, "\n");
    fewcast_say(to, "%s", title);
}

fewcast_table fewcast_table_begin(size_t columns, size_t label_columns, const char *const *titles) {
    fewcast_table table = {.columns = columns, .label_columns = label_columns};
    for (size_t i = 0; i < columns; i++)
        fewcast_table_cell(&table, "%s", titles[i]);
    return table;
}

void fewcast_table_percent(fewcast_table *table, double share) {
    if (isnan(share))
        fewcast_table_cell(table, "-");
    else
        fewcast_table_cell(table, "%.1f %%", 100 * share);
}

void fewcast_table_estimate(fewcast_table *table, fewcast_estimate estimate) {
    fewcast_table_percent(table, estimate.accuracy);
    if (isnan(estimate.low))
        fewcast_table_cell(table, "-");
    else
        fewcast_table_cell(table, "%.1f to %.1f %%", 100 * estimate.low, 100 * estimate.high);
}

void fewcast_say_table(const fewcast_writer *to, fewcast_table *table) {
    if (to->is_html)
        fewcast_table_html(table, to->out);
    else
        fewcast_table_terminal(table, to->out);
    fewcast_table_free(table);
}

double fewcast_odds_percent(double probability) {
    return fmin(fmax(round(100 * probability), 1), 99);
}
