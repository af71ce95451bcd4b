/* Sentences, headings and tables that go to a terminal or a page alike. */
#ifndef FEWCAST_REPORT_PREDICTION_WRITER_H
#define FEWCAST_REPORT_PREDICTION_WRITER_H

#include "estimate/estimate.h"
#include "report/draw/table.h"

typedef struct fewcast_writer {
    fewcast_text *out;
    bool is_html;
    int level; /* of headings on a page */
} fewcast_writer;

/* A paragraph. On a terminal it is broken into lines. */
void fewcast_say(const fewcast_writer *to, const char *format, ...) FEWCAST_PRINTF(2);
void fewcast_say_heading(const fewcast_writer *to, const char *title);

/* `titles` has one for each column. */
fewcast_table fewcast_table_begin(size_t columns, size_t label_columns, const char *const *titles);
void fewcast_table_percent(fewcast_table *table, double share);
/* Two cells: the accuracy and its interval. */
void fewcast_table_estimate(fewcast_table *table, fewcast_estimate estimate);
/* Writes the table and frees it. */
void fewcast_say_table(const fewcast_writer *to, fewcast_table *table);

/* In per cent and from 1 to 99, since no forecast is certain. */
double fewcast_odds_percent(double probability);

#endif
