/* A page is often read by someone who has not read the manual. */
#include <string.h>

#include "report/draw/html.h"
#include "report/scores.h"

/* The parts of which estimators' names are made. */
static const char *const meanings[][2] = {
    {"fewcast", "fewcast's own estimator"},
    {"paper", "the paper's Gaussian model, its distances corrected by Lemma 1"},
    {"naive", "the paper's Gaussian model without any correction"},
    {"projected", "the Gaussian model, with the true gap along each estimated axis"},
    {"loo-single", "cross-validation that holds out one example at a time"},
    {"loo", "cross-validation that holds out one example of every class"},
    {"db", "the Davies-Bouldin index, through a line fitted on the calibration bank"},
    {"constant", "the mean accuracy on the calibration bank"},
    {"oracle", "the Gaussian model fitted to the queries, which no real task has"},
    {"-identity", "; identity covariance"},
    {"-shared", "; one variance for all classes"},
    {"-isotropic", "; one variance a class"},
    {"-full", "; a full covariance a class"},
    {"+cal", "; adjusted on the calibration bank"},
};

static void describe(const char *name, fewcast_text *text) {
    for (size_t i = 0; i < sizeof meanings / sizeof *meanings; i++) {
        size_t length = strlen(meanings[i][0]);
        if (strncmp(name, meanings[i][0], length) != 0) continue;
        fewcast_text_printf(text, "%s", meanings[i][1]);
        name += length;
    }
}

void fewcast_write_glossary(fewcast_document *document, const fewcast_view *view) {
    fewcast_table table = {.columns = 2, .label_columns = 2};
    fewcast_table_cell(&table, "estimator");
    fewcast_table_cell(&table, "predicts from");
    for (size_t e = 0; e < view->estimator_count; e++) {
        fewcast_text meaning = {0};
        describe(fewcast_view_estimator(view, e), &meaning);
        document->failed |= meaning.failed;
        fewcast_table_cell(&table, "%s", fewcast_view_estimator(view, e));
        fewcast_table_cell(&table, "%s", meaning.data ? meaning.data : "");
        fewcast_text_free(&meaning);
    }
    fewcast_html_fold_begin(&document->body, "What the estimators are");
    fewcast_table_html(&table, &document->body);
    fewcast_html_fold_end(&document->body);
    fewcast_table_free(&table);
}
