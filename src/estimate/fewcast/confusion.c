#include "estimate/fewcast/forecast.h"

#include "estimate/fewcast/scalar.h"

/* Returns the sum that the row had. */
static double scale_to(double *row, size_t count, double total) {
    double sum = 0;
    for (size_t j = 0; j < count; j++)
        sum += row[j];
    for (size_t j = 0; sum > 0 && j < count; j++)
        row[j] = row[j] / sum * total;
    return sum;
}

static void fill_row(const fewcast_support *support, const double *errors, size_t c,
                     double accuracy, double *row) {
    size_t ways = support->ways, sharing = 0;
    const double *distances = support->distances + c * ways;
    for (size_t j = 0; j < ways; j++) {
        row[j] = errors && distances[j] > 0 ? errors[c * ways + j] : 0;
        sharing += distances[j] <= 0;
    }
    /* Classes with one mean split what it wins. */
    double won = sharing == ways ? 1 : fewcast_at_most(accuracy * (double)sharing, 1);
    if (scale_to(row, ways, 1 - won) == 0) {
        /* With one shot a class only the distances are known. */
        for (size_t j = 0; j < ways; j++)
            row[j] = distances[j] > 0 ? pow(distances[j], -4) : 0;
        scale_to(row, ways, 1 - won);
    }
    for (size_t j = 0; j < ways; j++)
        if (distances[j] <= 0)
            row[j] = j == c ? accuracy : (won - accuracy) / (double)(sharing - 1);
}

fewcast_status fewcast_forecast_confusion(fewcast_task *task, const fewcast_forecast *forecast,
                                          double *confusion, fewcast_error *err) {
    size_t ways = task->set->ways;
    for (size_t pair = 0; pair < ways * ways; pair++)
        confusion[pair] = NAN;
    if (isnan(forecast->estimate.accuracy)) return FEWCAST_OK;
    const fewcast_support *support = NULL;
    fewcast_status status = fewcast_task_support(task, &support, err);
    for (size_t c = 0; status == FEWCAST_OK && c < ways; c++)
        fill_row(support, forecast->errors, c, forecast->per_class[c], confusion + c * ways);
    return status;
}
