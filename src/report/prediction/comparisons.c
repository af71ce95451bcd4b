#include "report/prediction/comparisons.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/memory.h"
#include "report/prediction/figures.h"

/* A classifier, or a set of features with its classifier. */
typedef struct {
    const char *name;
    const fewcast_assessment *assessment;
    fewcast_estimate estimate;
    fewcast_difference behind;
    char note[FEWCAST_CLASSIFIER_NAME_SIZE]; /* for a last column, if the table has one */
} candidate;

static void write_table(const fewcast_writer *to, const char *kind, const char *note,
                        const candidate *list, size_t count) {
    bool is_measured = list[0].assessment->measured.rows > 0;
    const char *titles[9] = {"rank",          kind,    "expected", "90 % interval", "points behind",
                             "90 % interval", "worse", "measured"};
    size_t columns = is_measured ? 8 : 7;
    if (note) titles[columns++] = note;
    fewcast_table table = fewcast_table_begin(columns, 2, titles);
    for (size_t i = 0; i < count; i++) {
        const fewcast_difference *behind = &list[i].behind;
        fewcast_table_cell(&table, "%zu", i + 1);
        fewcast_table_cell(&table, "%s", list[i].name);
        fewcast_table_estimate(&table, list[i].estimate);
        if (i == 0 || isnan(behind->value)) {
            for (int cell = 0; cell < 3; cell++)
                fewcast_table_cell(&table, "-");
        } else {
            fewcast_table_cell(&table, "%.1f", 100 * behind->value);
            fewcast_table_cell(&table, "%.1f to %.1f", 100 * behind->low, 100 * behind->high);
            double worse = behind->value < 0 ? 1 - behind->probability : behind->probability;
            fewcast_table_cell(&table, "%.0f %%", fewcast_odds_percent(worse));
        }
        const fewcast_measured *measured = &list[i].assessment->measured;
        if (is_measured) fewcast_table_percent(&table, measured->rows ? measured->accuracy : NAN);
        if (note) fewcast_table_cell(&table, "%s", list[i].note);
    }
    fewcast_say_table(to, &table);
}

static void draw_candidates(const fewcast_writer *to, const candidate *list, size_t count) {
    const char **names = fewcast_alloc(count, sizeof *names);
    fewcast_estimate *estimates = fewcast_alloc(count, sizeof *estimates);
    to->out->failed |= !names || !estimates;
    for (size_t i = 0; names && estimates && i < count; i++) {
        names[i] = list[i].name;
        estimates[i] = list[i].estimate;
    }
    if (names && estimates)
        fewcast_draw_estimates("Expected accuracy and its 90 % interval", names, estimates, count,
                               to->out);
    free(names);
    free(estimates);
}

/* Says which of the others the shots cannot tell from the first. */
static void write_conclusion(const fewcast_writer *to, const candidate *list, size_t count) {
    size_t left = 0;
    bool paired = true;
    for (size_t i = 1; i < count; i++) {
        paired &= list[i].behind.paired;
        if (!fewcast_is_clearly_behind(&list[i].behind)) left++;
    }
    fewcast_text close = {0};
    for (size_t i = 1; i < count; i++) {
        if (fewcast_is_clearly_behind(&list[i].behind)) continue;
        left--;
        fewcast_text_printf(&close, "%s%s", list[i].name, left > 1 ? ", " : left ? " or " : "");
    }
    to->out->failed |= close.failed;
    if (close.data)
        fewcast_say(to, "%s is the best bet, but the shots cannot tell it from %s.", list[0].name,
                    close.data);
    else
        fewcast_say(to, "Use %s: the shots tell it from the other%s.", list[0].name,
                    count > 2 ? "s" : "");
    fewcast_say(to, "'worse' is the probability that one is truly worse than the first%s.",
                paired ? ", on the same shots" : "");
    fewcast_text_free(&close);
}

static void compare(const fewcast_writer *to, const char *kind, const char *note,
                    const candidate *list, size_t count, bool near_chance) {
    write_table(to, kind, note, list, count);
    if (near_chance)
        fewcast_say(to, "None can be told from chance, so the order means nothing.");
    else if (!isnan(list[0].estimate.accuracy))
        write_conclusion(to, list, count);
    if (to->is_html && !isnan(list[0].estimate.accuracy)) draw_candidates(to, list, count);
}

/* Its note is the main estimate, for when that is not the forecast. */
static candidate of_classifier(const fewcast_assessment *assessment) {
    candidate made = {assessment->classifier.name, assessment,
                      fewcast_assessment_forecast(assessment)->estimate, assessment->behind, "-"};
    double accuracy = assessment->estimates[0].accuracy;
    if (!isnan(accuracy)) (void)snprintf(made.note, sizeof made.note, "%.1f %%", 100 * accuracy);
    return made;
}

void fewcast_describe_classifiers(const fewcast_writer *to, const fewcast_prediction *prediction) {
    size_t count = prediction->assessment_count;
    const fewcast_assessment *best = fewcast_recommended(prediction);
    if (count < 2 || (isnan(best->behind.value) && best->measured.rows == 0)) return;
    candidate *list = fewcast_alloc(count, sizeof *list);
    to->out->failed |= !list;
    if (!list) return;
    for (size_t i = 0; i < count; i++) {
        const fewcast_assessment *each = &prediction->assessments[i];
        size_t place = i;
        for (; place > 0 && !isnan(each->behind.value) &&
               !(list[place - 1].behind.value <= each->behind.value);
             place--)
            list[place] = list[place - 1];
        list[place] = of_classifier(each);
    }
    fewcast_say_heading(to, "Classifiers, by fewcast's forecast");
    const fewcast_estimator *first = prediction->estimators.items;
    compare(to, "classifier", first->has_forecast ? NULL : first->name, list, count,
            prediction->near_chance);
    free(list);
}

void fewcast_describe_order(const fewcast_writer *to, const fewcast_ranking *ranking) {
    candidate *list = fewcast_alloc(ranking->count, sizeof *list);
    to->out->failed |= !list;
    if (!list) return;
    bool near_chance = true;
    bool has_choice = false;
    for (size_t i = 0; i < ranking->count; i++) {
        const fewcast_prediction *prediction = ranking->items[i].prediction;
        const fewcast_assessment *best = fewcast_recommended(prediction);
        list[i] = (candidate){prediction->inputs.name, best, fewcast_lead_estimate(prediction),
                              ranking->items[i].behind, ""};
        (void)snprintf(list[i].note, sizeof list[i].note, "%s", best->classifier.name);
        near_chance &= prediction->near_chance;
        has_choice |= prediction->names_classifiers;
    }
    if (near_chance) fewcast_say(to, "These shots cannot be told from chance.");
    compare(to, "features", has_choice ? "classifier" : NULL, list, ranking->count, near_chance);
    if (ranking->caveat) fewcast_say(to, "Note: %s.", ranking->caveat);
    free(list);
}

void fewcast_describe_other_estimates(const fewcast_writer *to,
                                      const fewcast_prediction *prediction) {
    const fewcast_estimate *estimates = fewcast_recommended(prediction)->estimates;
    size_t singles = fewcast_single_shot_classes(&prediction->inputs.set);
    bool has_heading = false;
    for (size_t i = prediction->lead + 1; i < prediction->shown_estimators; i++) {
        const fewcast_estimator *estimator = &prediction->estimators.items[i];
        if (isnan(estimates[i].accuracy)) continue;
        if (!has_heading)
            fewcast_say_heading(
                to, prediction->priors
                        ? "Other methods, for comparison only (only fewcast uses the priors)"
                        : "Other methods, for comparison only");
        has_heading = true;
        fewcast_say(to, "%s: %.1f %%, from %s%s.", estimator->name, 100 * estimates[i].accuracy,
                    estimator->description,
                    fewcast_skips_single_shots(estimator) && singles
                        ? ", without the classes of one shot"
                        : "");
    }
    uint32_t folds = fewcast_recommended(prediction)->merged_folds;
    if (folds > 0)
        fewcast_say(to,
                    "To bound the work, cross-validation held the shots out in %u larger folds.",
                    folds);
}
