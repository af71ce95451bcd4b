#include "report/prediction/classes.h"

#include <stdio.h>

#include "base/memory.h"
#include "report/prediction/figures.h"

enum { LISTED_PAIRS = 5, LISTED_SUSPECTS = 10 };

/* Lists the least accurate classes, the worst first, and returns their number. */
static size_t weakest_classes(const double *accuracy, size_t ways, size_t *classes) {
    size_t count = 0;
    for (size_t c = 0; c < ways; c++) {
        size_t place = count;
        if (count < FEWCAST_LISTED_CLASSES) count++;
        for (; place > 0 && accuracy[classes[place - 1]] > accuracy[c]; place--)
            if (place < count) classes[place] = classes[place - 1];
        if (place < count) classes[place] = c;
    }
    return count;
}

static void describe_weakest(const fewcast_writer *to, const fewcast_prediction *prediction,
                             const size_t *classes, size_t count) {
    const fewcast_user_data *inputs = &prediction->inputs;
    const fewcast_assessment *assessment = fewcast_recommended(prediction);
    const fewcast_estimate *estimates = fewcast_assessment_forecast(assessment)->class_estimates;
    char title[64] = "By class, the weakest first";
    if (count < inputs->set.ways)
        (void)snprintf(title, sizeof title, "The %zu weakest classes", count);
    fewcast_say_heading(to, title);
    if (to->is_html) fewcast_draw_classes(inputs, estimates, classes, count, to->out);
    const char *titles[6] = {"class", "shots", "expected", "90 % interval"};
    size_t columns = 4;
    if (assessment->measured.rows > 0) titles[columns++] = "measured";
    if (prediction->unlabelled.shares) titles[columns++] = "share of unlabelled";
    fewcast_table table = fewcast_table_begin(columns, 1, titles);
    for (const size_t *c = classes; c < classes + count; c++) {
        fewcast_table_cell(&table, "%s", fewcast_class_name(inputs, *c));
        fewcast_table_cell(&table, "%u", inputs->set.shots[*c]);
        fewcast_table_estimate(&table, estimates[*c]);
        if (assessment->measured.rows > 0)
            fewcast_table_percent(&table, assessment->measured.per_class[*c]);
        if (prediction->unlabelled.shares)
            fewcast_table_percent(&table, prediction->unlabelled.shares[*c]);
    }
    fewcast_say_table(to, &table);
    if (prediction->unlabelled.shares && prediction->unlabelled.foreign < 0.005)
        fewcast_say(to, "The shares are estimates.");
    else if (prediction->unlabelled.shares)
        fewcast_say(to,
                    "The shares are estimates, and leave out the %.0f %% of the unlabelled rows "
                    "that resemble no class.",
                    100 * prediction->unlabelled.foreign);
}

static void describe_confusions(const fewcast_writer *to, const fewcast_user_data *inputs,
                                const fewcast_detail *detail, const size_t *classes, size_t count) {
    if (detail->pair_count == 0) return;
    fewcast_say_heading(to, "Most likely confusions");
    if (to->is_html) fewcast_draw_confusion(inputs, detail->confusion, classes, count, to->out);
    fewcast_table table = fewcast_table_begin(
        4, 2, (const char *[]){"class", "taken for", "share of the class", "the other way"});
    for (size_t i = 0; i < fewcast_min(detail->pair_count, LISTED_PAIRS); i++) {
        fewcast_table_cell(&table, "%s", fewcast_class_name(inputs, detail->pairs[i].from));
        fewcast_table_cell(&table, "%s", fewcast_class_name(inputs, detail->pairs[i].to));
        fewcast_table_percent(&table, detail->pairs[i].share);
        fewcast_table_percent(&table, detail->pairs[i].reverse_share);
    }
    fewcast_say_table(to, &table);
}

void fewcast_describe_classes(const fewcast_writer *to, const fewcast_prediction *prediction) {
    const fewcast_detail *detail = fewcast_assessment_detail(fewcast_recommended(prediction));
    if (!detail || prediction->near_chance) return;
    size_t classes[FEWCAST_LISTED_CLASSES];
    size_t count =
        weakest_classes(detail->forecast.per_class, prediction->inputs.set.ways, classes);
    describe_weakest(to, prediction, classes, count);
    describe_confusions(to, &prediction->inputs, detail, classes, count);
}

void fewcast_describe_suspects(const fewcast_writer *to, const fewcast_prediction *prediction) {
    if (prediction->suspect_count == 0) return;
    const fewcast_user_data *inputs = &prediction->inputs;
    fewcast_say_heading(to, "Shots that look mislabelled (rows count from 0)");
    fewcast_table table = fewcast_table_begin(
        4, 3, (const char *[]){"row", "labelled", "looks like", "probability of a wrong label"});
    for (size_t i = 0; i < fewcast_min(prediction->suspect_count, LISTED_SUSPECTS); i++) {
        const fewcast_suspect *suspect = &prediction->suspects[i];
        fewcast_table_cell(&table, "%u", inputs->loaded.pool->source_rows[suspect->pool_row]);
        fewcast_table_cell(&table, "%s", fewcast_class_name(inputs, suspect->labelled));
        fewcast_table_cell(&table, "%s", fewcast_class_name(inputs, suspect->likely));
        fewcast_table_cell(&table, "%.0f %%", fewcast_odds_percent(suspect->probability));
    }
    fewcast_say_table(to, &table);
    if (prediction->suspect_count > LISTED_SUSPECTS)
        fewcast_say(to, "The JSON lists %zu more.", prediction->suspect_count - LISTED_SUSPECTS);
}
