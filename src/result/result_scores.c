#include "result/result_scores.h"

#include <stdlib.h>

#include "base/memory.h"
#include "numerics/score.h"

enum { SCORES = 6, EPISODES_A_READ = 8192 };

static const struct {
    const char *name;
    nc_type type;
    const char *long_name, *units;
} VARIABLES[SCORES] = {
    {"mape", NC_DOUBLE, "mean absolute percentage error", "percent"},
    {"mape_ci95", NC_DOUBLE, "half the 95 % interval of mape, for this bank", "percent"},
    {"bias", NC_DOUBLE, "mean of predicted less true accuracy", "1"},
    {"rmse", NC_DOUBLE, "root mean square of predicted less true accuracy", "1"},
    {"correlation", NC_DOUBLE, "correlation of predicted and true accuracy", "1"},
    {"episodes_used", NC_INT64, "episodes that entered the scores", NULL}};

typedef struct scorer {
    fewcast_result_file *file;
    size_t ways, shots, estimators, episodes, cells;
    double *truth, *predicted; /* of one read */
    fewcast_tally *tallies;    /* one an estimator */
    double *scores;            /* SCORES x cells x estimators */
} scorer;

static bool read_episodes(scorer *s, size_t cell, size_t first, size_t count) {
    fewcast_result_file *file = s->file;
    size_t bank = cell / s->shots / s->ways;
    size_t ways = cell / s->shots % s->ways;
    size_t shots = cell % s->shots;
    int truth = fewcast_result_variable(file, "true_accuracy");
    int predicted = fewcast_result_variable(file, "predicted_accuracy");
    return file->code == NC_NOERR &&
           fewcast_result_check(file, nc_get_vara_double(file->id, truth,
                                                         (size_t[]){bank, ways, shots, first},
                                                         (size_t[]){1, 1, 1, count}, s->truth)) &&
           fewcast_result_check(file, nc_get_vara_double(file->id, predicted,
                                                         (size_t[]){bank, ways, shots, 0, first},
                                                         (size_t[]){1, 1, 1, s->estimators, count},
                                                         s->predicted));
}

static void score_cell(scorer *s, size_t cell, bool student) {
    for (size_t e = 0; e < s->estimators; e++)
        s->tallies[e] = (fewcast_tally){0};
    for (size_t first = 0; first < s->episodes; first += EPISODES_A_READ) {
        size_t count = fewcast_min(EPISODES_A_READ, s->episodes - first);
        if (!read_episodes(s, cell, first, count)) return;
        for (size_t e = 0; e < s->estimators; e++)
            fewcast_tally_add_run(&s->tallies[e], s->predicted + e * count, s->truth, count);
    }
    for (size_t e = 0; e < s->estimators; e++) {
        fewcast_score score = fewcast_tally_score(&s->tallies[e], student);
        double values[SCORES] = {score.mape, score.mape_ci95,   score.bias,
                                 score.rmse, score.correlation, (double)score.episodes_used};
        for (size_t v = 0; v < SCORES; v++)
            s->scores[(v * s->cells + cell) * s->estimators + e] = values[v];
    }
}

static void store(const scorer *s) {
    fewcast_result_file *file = s->file;
    for (size_t v = 0; v < SCORES; v++)
        fewcast_result_add_variable(file, VARIABLES[v].name, VARIABLES[v].type,
                                    "bank ways shots estimator", VARIABLES[v].long_name,
                                    VARIABLES[v].units);
    for (size_t v = 0; v < SCORES; v++) {
        int variable = fewcast_result_variable(file, VARIABLES[v].name);
        const double *values = s->scores + v * s->cells * s->estimators;
        if (variable >= 0)
            fewcast_result_check(file, nc_put_var_double(file->id, variable, values));
    }
}

fewcast_status fewcast_result_add_scores(fewcast_result_file *file, bool student,
                                         fewcast_error *err) {
    scorer s = {.file = file,
                .ways = fewcast_result_length(file, "ways"),
                .shots = fewcast_result_length(file, "shots"),
                .estimators = fewcast_result_length(file, "estimator"),
                .episodes = fewcast_result_length(file, "episode")};
    s.cells = fewcast_result_length(file, "bank") * s.ways * s.shots;
    if (s.estimators == 0 || file->code != NC_NOERR) return fewcast_result_status(file, err);
    s.truth = fewcast_alloc(EPISODES_A_READ, sizeof *s.truth);
    s.predicted = fewcast_alloc(EPISODES_A_READ * s.estimators, sizeof *s.predicted);
    s.tallies = fewcast_alloc(s.estimators, sizeof *s.tallies);
    s.scores = fewcast_alloc(s.cells * s.estimators, SCORES * sizeof *s.scores);
    bool allocated = s.truth && s.predicted && s.tallies && s.scores;
    if (allocated) {
        for (size_t cell = 0; cell < s.cells; cell++)
            score_cell(&s, cell, student);
        store(&s);
    }
    free(s.truth);
    free(s.predicted);
    free(s.tallies);
    free(s.scores);
    return allocated ? fewcast_result_status(file, err) : fewcast_out_of_memory(err);
}
